"""Each command as a process of its own, from its start to its exit."""

import subprocess
import sys
from collections.abc import Iterator
from functools import partial
from pathlib import Path

import numpy as np
import yaml

from benchmarks.speed.contest import OURS, Call, contest, counted, sizes
from benchmarks.speed.inputs import CHANNELS, RATE_HZ, RPM, simulated, write_dataset, write_wav
from benchmarks.speed.rows import Options, Row
from lwagent.inference.card import PLAIN_GRAPH
from lwagent.inference.folder import DEMO_MODEL
from lwagent.speed.race import race
from lwagent.values.verdict import HEALTHY

BEARING = "6205"
MACHINE = "--unit", "g", "--rpm", RPM, "--bearing", BEARING
GRAPH = "--graph", DEMO_MODEL / PLAIN_GRAPH
SCRIPT = "SciPy script: levels, velocity, envelope spectrum"
EMPTY_APP = "import typer; typer.run(lambda: None)"
LIBRARIES = "import numpy, onnxruntime, pydantic, typer, yaml"


def rows(options: Options) -> Iterator[Row]:
    peers = {"An empty Typer program": _python("-c", EMPTY_APP, "--help")}
    yield from contest(options, "`--help`", "", _lwagent("--help"), peers)
    yield from _check(options)
    # The others take a second or more each, only to start.
    if not options.quick:
        yield from _analyze(options)
        yield from _evaluate(options)
        yield from _replay(options)


def _check(options: Options) -> Iterator[Row]:
    for points in sizes(options, 1, 8):
        names = [f"pump{number}" for number in range(points)]
        point = {"bearing": BEARING, "model": str(DEMO_MODEL)}
        settings = {
            "sensors": {name: {"type": "simulator", "channels": CHANNELS} for name in names},
            "machines": {
                name: {"rpm": RPM, "points": {"end": point | {"sensor": name}}} for name in names
            },
        }
        path = options.scratch / "lwagent.yaml"
        path.write_text(yaml.safe_dump(settings))
        peers = {"Importing its libraries": _python("-c", LIBRARIES)}
        given = f"{counted(points, 'point')} with a model"
        yield from contest(options, "`check`", given, _lwagent("check", "-c", path), peers)


def _analyze(options: Options) -> Iterator[Row]:
    folder = options.scratch
    healthy = write_wav(folder / "healthy.wav", simulated(10 * RATE_HZ, CHANNELS, HEALTHY))
    for length in sizes(options, 1, 10):
        path = write_wav(folder / "faulty.wav", simulated(length * RATE_HZ, CHANNELS))
        for feature, ours, peer, theirs in (
            ("analyze", (), SCRIPT, ()),
            (
                "analyze --report",
                ("--report", folder / "report.html"),
                "The script, with Matplotlib",
                ("--plot", folder / "plot.png"),
            ),
            ("analyze --baseline", ("--baseline", healthy), "The script on both", (healthy,)),
            (
                "analyze --model",
                ("--model", DEMO_MODEL),
                "The script, with the plain export",
                ("--classify", path, *GRAPH),
            ),
        ):
            yield from contest(
                options,
                f"`{feature}`",
                f"{length} s, {CHANNELS} channels",
                _lwagent("analyze", path, *MACHINE, *ours),
                {peer: _by_hand("--spectra", path, *theirs)},
            )


def _evaluate(options: Options) -> Iterator[Row]:
    for length in sizes(options, 1, 10):
        dataset = write_dataset(options.scratch / "labelled", length)
        files = sorted(dataset.rglob("*.wav"))
        yield from contest(
            options,
            "`evaluate`",
            f"{len(files)} files of {length} s",
            _lwagent("evaluate", DEMO_MODEL, dataset),
            {"SciPy script with the plain export": _by_hand("--classify", *files, *GRAPH)},
        )


def _replay(options: Options) -> Iterator[Row]:
    for count in sizes(options, 5, 50):
        folder = options.scratch / f"week{count}"
        for number, snapshot in enumerate(np.hsplit(simulated(count * RATE_HZ), count)):
            write_wav(folder / f"{number:04}.wav", snapshot)
        yield _replayed(f"{count} snapshots of 1 s", sorted(folder.iterdir()), folder, *MACHINE)
    if options.data:
        files = sorted((options.data / "ims2").rglob("*.flac"))
        yield _replayed(f"ims2: {len(files)} snapshots", files, options.data / "ims2")


def _replayed(given: str, files: list[Path], *arguments: object) -> Row:
    """Once only: it is long, and what it needs is in the caches by now."""
    calls = {OURS: _lwagent("replay", *arguments), SCRIPT: _by_hand("--spectra", *files)}
    times = race(calls, rounds=1)
    return Row("`replay`", given, times[OURS], SCRIPT, times[SCRIPT])


def _lwagent(*arguments: object) -> Call:
    return _python("-m", "lwagent", *arguments)


def _by_hand(*arguments: object) -> Call:
    return _python(Path(__file__).with_name("by_hand.py"), *arguments)


def _python(*arguments: object) -> Call:
    return partial(_run, [sys.executable, *map(str, arguments)])


def _run(command: list[str]) -> None:
    done = subprocess.run(command, stdout=subprocess.DEVNULL, stderr=subprocess.PIPE, text=True)
    if done.returncode:
        raise RuntimeError(f"{' '.join(command[:5])} ... failed: {done.stderr}")
