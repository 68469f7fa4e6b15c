import os

import pytest

from lwagent.cli.check import check
from lwagent.config.loading import load_configuration
from lwagent.daemon.agent import prepare
from lwagent.inference import loading, sessions
from lwagent.inference.folder import DEMO_MODEL
from lwagent.values.choices import Provider
from tests.rigs.command import write_configuration


@pytest.fixture
def configuration(tmp_path):
    sensors = {"s": {"type": "simulator", "channels": 2}}
    points = {"end": {"sensor": "s", "model": DEMO_MODEL}}
    return write_configuration(tmp_path, 1, sensors, points, provider="tensorrt")


@pytest.fixture
def caches(monkeypatch):
    """Those that TensorRT was given. The CPU stands in for it."""
    given = []

    def on_the_cpu(folder, provider, batch, engine_cache):
        given.append(engine_cache)
        return sessions.open_runner(folder, Provider.CPU, batch, None)

    monkeypatch.setattr(loading, "open_runner", on_the_cpu)
    return given


def test_a_reload_builds_one_engine_for_the_check_and_the_agent(tmp_path, configuration, caches):
    (tmp_path / "state").mkdir()
    check(configuration)
    prepare(load_configuration(configuration))
    assert caches == [tmp_path / "state" / "engines"] * 2


def test_a_check_makes_no_state_folder_and_keeps_out_of_anothers(
    tmp_path, configuration, caches, monkeypatch
):
    check(configuration)
    (tmp_path / "state").mkdir()
    monkeypatch.setattr(os, "geteuid", lambda: os.getuid() + 1)
    check(configuration)
    assert caches == [None, None]
