from collections import deque
from types import SimpleNamespace

import pytest

from lwagent.store.reader import StoreReader
from lwagent.web import trends
from lwagent.web.board import RECENT_STATES, Sight
from tests.store.test_trends import NOW, state, watch


@pytest.fixture
def peaks(tmp_path, monkeypatch):
    """The highest value in each minute of the last hour's trend."""

    def peaks(saved, in_memory):
        watch(tmp_path, saved)
        monkeypatch.setattr(trends, "time", SimpleNamespace(time=lambda: in_memory[-1].time + 1))
        monkeypatch.setattr(StoreReader, "alarms", lambda *_: [])
        spec = SimpleNamespace(key=("fan", "end"), zones=None, thresholds={})
        sight = Sight(spec, in_memory[-1], deque(in_memory, RECENT_STATES))
        shown = trends.trend(sight, StoreReader(tmp_path), 3600, ["rms_g"])
        assert shown["times"] == sorted(set(shown["times"]))
        highs = zip(shown["readings"]["rms_g"]["high"], shown["times"], strict=True)
        return {at // 60 * 60: high for high, at in sorted(highs)}

    return peaks


def with_a_peak(start, end):
    return [state(at, rms_g=9.0 if at == NOW + 5 else 1.0) for at in range(start, end)]


@pytest.mark.parametrize("second", [0, 10, 30, 59])
def test_a_peak_stays_in_the_trend_as_it_passes_from_memory_to_the_store(peaks, second):
    start, end = NOW - 600, NOW + RECENT_STATES + second
    shown = peaks(with_a_peak(start, NOW + 300), with_a_peak(start, end))
    assert shown == {at: 9.0 if at == NOW else 1.0 for at in range(start, end, 60)}


@pytest.mark.parametrize("running_s", [1, 100])
def test_a_peak_just_before_a_restart_stays_in_the_trend(peaks, running_s):
    start, end = NOW - 600, NOW + 50 + running_s
    shown = peaks(with_a_peak(start, NOW + 20), with_a_peak(NOW + 50, end))
    assert shown == {at: 9.0 if at == NOW else 1.0 for at in range(start, end, 60)}
