"""What a command does not need, it does not import."""

import os
import re

import numpy as np

from lwagent.inference.folder import DEMO_MODEL
from tests.rigs.broker import listening
from tests.rigs.command import daemon, lwagent, write_configuration
from tests.rigs.signals import simulated, write_wav

LISTING = {"PYTHONPROFILEIMPORTTIME": "1"}


def packages(listing):
    return set(re.findall(r"^import time:.*\| +(\w+)", listing, re.MULTILINE))


def imported_by_analyze(folder, *options):
    path = write_wav(folder / "run.wav", simulated("ball", 2, 12000, channels=2), 12000)
    outcome = lwagent("analyze", path, *options, env=os.environ | LISTING)
    return packages(outcome.succeeds().errors)


def test_analyze_loads_onnx_runtime_for_a_bearing_and_scipy_only_beside_numpy_1(tmp_path):
    assert "onnxruntime" not in imported_by_analyze(tmp_path, "--rpm", 1480)
    imported = imported_by_analyze(tmp_path, "--rpm", 1480, "--bearing", 6205)
    assert "onnxruntime" in imported
    assert ("scipy" in imported) == np.__version__.startswith("1.")


def test_analyze_with_a_model_without_emd_imports_no_numba(tmp_path):
    imported = imported_by_analyze(tmp_path, "--model", DEMO_MODEL, "--rpm", 1480)
    assert "onnxruntime" in imported
    assert not imported & {"numba", "torch", "pandas", "matplotlib"}


def test_nor_does_a_daemon_that_has_given_its_verdicts(tmp_path, mosquitto):
    sensors = {"fake": {"type": "simulator", "channels": 2}}
    point = {"sensor": "fake", "model": DEMO_MODEL, "bearing": "6205"}
    machines = {"fan": {"rpm": 1480, "points": {"end": point}}}
    configuration = write_configuration(tmp_path, mosquitto.port, sensors, {}, machines=machines)
    with listening(mosquitto.port) as listener, daemon(configuration, LISTING) as process:
        listener.wait_for("state", model_fault="healthy")
    imported = packages(process.log.read_text())
    assert "onnxruntime" in imported
    assert not imported & {"numba", "torch"}
