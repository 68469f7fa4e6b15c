"""The package as users get it: installed apart from the checkout, without torch."""

import subprocess
import sys
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[2]


def run(*command, **options):
    return subprocess.run(command, capture_output=True, text=True, check=False, **options)


def wheel(folder):
    assert run(sys.executable, "-m", "build", "--wheel", "--outdir", folder, ROOT).returncode == 0
    return next(folder.glob("*.whl")).as_uri()


def git_url(folder):
    if not (ROOT / ".git").exists():
        pytest.skip("not a git checkout")
    return f"git+file://localhost{ROOT}"


@pytest.mark.parametrize("origin", [wheel, git_url])
def test_an_installed_package_runs_the_demo(origin, tmp_path):
    programs = tmp_path / "venv" / "bin"
    subprocess.run([sys.executable, "-m", "venv", programs.parent], check=True)
    installed = run(
        programs / "pip", "install", "--no-compile", f"lwagent[cpu] @ {origin(tmp_path)}"
    )
    assert installed.returncode == 0, installed.stderr

    demo = run(programs / "lwagent", "demo", "--seconds", "14", cwd=tmp_path)
    assert (demo.returncode, demo.stderr) == (0, "")
    story = [line.split()[1:4] for line in demo.stdout.splitlines()]
    assert story.index(["fan", "ok", "RMS"]) < story.index(["fan", "RAISED", "outer_race:"])
    assert {words[1] for words in story if words[:1] == ["pump"]} <= {"starting", "ok"}

    training = run(programs / "lwagent", "train", ".", "--out", "model", cwd=tmp_path)
    assert (training.returncode, training.stderr.count("\n")) == (2, 1)
    assert "extra train" in training.stderr
