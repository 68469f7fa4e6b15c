import importlib.util
import subprocess
import sys
from importlib.metadata import version

import pytest

from lwagent.inference.folder import DEMO_MODEL
from tests.rigs.command import lwagent, write_configuration
from tests.rigs.signals import simulated, sine, write_wav


def test_analyze_names_the_part_in_every_cwru_record(data, cwru_model):
    verdicts = lwagent("analyze", data / "cwru", "--model", cwru_model, "--json").lines()
    assert len(verdicts) == 61
    for verdict in verdicts:
        healthy = verdict["file"] == "healthy_0hp.flac"
        assert (verdict["channel"], verdict["health"]) == ("DE", "ok" if healthy else "alarm")
        for key in ("fault", "model_fault"):
            assert verdict["file"].startswith(verdict[key].removeprefix("de_"))


def test_analyze_converts_units_and_says_what_it_could_not_judge(tmp_path):
    path = write_wav(tmp_path / "[red]run.wav", sine(1, 0.1), 8000)
    (verdict,) = lwagent("analyze", path, "--unit", "m/s2", "--scale", 98.0665, "--json").lines()
    assert (verdict["file"], verdict["channel"]) == (str(path), "0")
    assert verdict["rms_g"] == pytest.approx(10)
    assert "no model" in verdict["inactive"]
    assert "[red]run.wav" in lwagent("analyze", path).succeeds().out


def test_analyze_resamples_for_the_model_and_refuses_too_few_channels(tmp_path):
    path = write_wav(tmp_path / "run.wav", simulated("ball", 2, 48000, channels=2), 48000)
    (verdict,) = lwagent("analyze", path, "--model", DEMO_MODEL, "--json").lines()
    assert (verdict["channel"], verdict["fault"]) == ("0;1", "ball")
    assert (
        "reads 2 channel(s)"
        in lwagent("analyze", path, "--model", DEMO_MODEL, "--channels", 1).refusal()
    )


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["run", "-c", "lost.yaml"], "lost.yaml: No such file"),
        (["check", "-c", "."], "Is a directory"),
        (["analyze", "lost.wav"], "lost.wav: no such file"),
        (["analyze", "."], "lists no recordings"),
        (["analyze", "lost.wav", "--rate", "nan"], "--rate is nan"),
        (["demo", "--recording", "lost.wav"], "lost.wav: no such file"),
        (["bench", "--model", "."], "model.json: No such file"),
        (["evaluate", DEMO_MODEL, ".", "--noise", "loud"], '--noise is "loud"'),
    ],
)
def test_bad_input_gets_one_message_and_exit_2(tmp_path, arguments, message):
    assert message in lwagent(*arguments, cwd=tmp_path).refusal()


def test_check_leaves_nothing_behind(tmp_path):
    sensors, points = (
        {"usb": {"type": "audio", "device": "absent"}},
        {"end": {"sensor": "usb", "model": DEMO_MODEL}},
    )
    configuration = write_configuration(tmp_path, 1883, sensors, points)
    assert "models run on cpu" in lwagent("check", "-c", configuration).succeeds().out
    assert list(tmp_path.iterdir()) == [configuration]


@pytest.mark.parametrize("state_dir", ["notes.txt", "notes.txt/state"])
def test_check_refuses_a_state_dir_that_cannot_become_a_folder(tmp_path, state_dir):
    (tmp_path / "notes.txt").touch()
    sensors, points = {"usb": {"type": "simulator"}}, {"end": {"sensor": "usb"}}
    configuration = write_configuration(tmp_path, 1883, sensors, points, state_dir=state_dir)
    refusal = lwagent("check", "-c", configuration).refusal()
    assert f"state_dir: {tmp_path / 'notes.txt'} is a file" in refusal


def test_the_demo_plays_a_recording(tmp_path):
    path = write_wav(tmp_path / "run.wav", simulated("ball", 2, channels=2), 12000)
    heard = lwagent(
        "demo", "--recording", path, "--model", DEMO_MODEL, "--seconds", 5, "--json"
    ).lines()
    assert [line["fault"] for line in heard if line["topic"].endswith("/fault")] == ["ball"]


def test_bench_times_each_form_that_runs_and_the_way_to_a_subscriber(mosquitto):
    *forms, fastest, latency = lwagent(
        "bench", "--seconds", 3, "--points", 2, "--broker", mosquitto.port, "--json"
    ).lines()
    eager = ["torch eager"] if importlib.util.find_spec("torch") else []
    assert [(form["batch"], form["form"]) for form in forms if "microseconds" in form] == [
        (batch, name)
        for batch in (1, 2)
        for name in ("tuned CPU graph", "plain ONNX export", *eager)
    ]
    problems = {form["form"]: form["problem"] for form in forms if "problem" in form}
    assert all("built without it" in problems[name] for name in ("CUDA, FP16", "TensorRT, INT8"))
    assert fastest == {"fastest_provider": "cpu", "points": 2}
    assert latency["states"] >= 2
    assert 0 < latency["latency_ms_p50"] <= latency["latency_ms_p99"]


def test_it_tells_its_version():
    assert lwagent("--version").succeeds().out == f"lwagent {version('lwagent')}\n"


def test_help_imports_nothing_heavy():
    code = "import sys, lwagent.cli.main; print(*sys.modules)"
    modules = subprocess.check_output([sys.executable, "-c", code], text=True).split()
    assert not {"numpy", "onnxruntime", "pydantic", "torch"} & set(modules)


def test_analyze_judges_the_other_files_before_it_names_a_bad_one(tmp_path):
    write_wav(tmp_path / "a.wav", sine(1, 0), 8000)
    write_wav(tmp_path / "b.wav", sine(1, 1), 8000)
    outcome = lwagent("analyze", tmp_path)
    assert "a.wav holds no samples" in outcome.refusal()
    assert "b.wav" in outcome.out
