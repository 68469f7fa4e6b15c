from collections import deque
from types import SimpleNamespace

import pytest

from lwagent.store.reader import StoreReader
from lwagent.web import trends
from lwagent.web.board import RECENT_STATES, Sight
from tests.store.test_trends import NOW, state, watch


@pytest.mark.parametrize("second", [0, 10, 30, 59])
def test_a_peak_stays_in_the_trend_as_it_passes_from_memory_to_the_store(
    tmp_path, monkeypatch, second
):
    end, saved = NOW + RECENT_STATES + second, NOW + 300
    states = [state(at, rms_g=9.0 if at == NOW + 5 else 1.0) for at in range(NOW - 600, end)]
    watch(tmp_path, [one for one in states if one.time < saved])
    monkeypatch.setattr(trends, "time", SimpleNamespace(time=lambda: end))
    monkeypatch.setattr(StoreReader, "alarms", lambda *_: [])
    spec = SimpleNamespace(key=("fan", "end"), zones=None, thresholds={})
    sight = Sight(spec, states[-1], deque(states, RECENT_STATES))
    shown = trends.trend(sight, StoreReader(tmp_path), 3600, ["rms_g"])
    highs = dict(zip(shown["times"], shown["readings"]["rms_g"]["high"], strict=True))
    assert highs == {at: 9.0 if at == NOW else 1.0 for at in range(NOW - 600, end, 60)}
