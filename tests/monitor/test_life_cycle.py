"""Acknowledging, shelving, latching, and carrying an alarm over a restart."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from lwagent.monitor.point import Memory
from lwagent.monitor.spec import AlarmRules, Limits
from lwagent.values.keepsakes import Waveform
from lwagent.values.verdict import Event
from tests.rigs.monitor import MODEL, RATE, Rig
from tests.rigs.signals import sine

LOUD = {"rms_g": Limits(warning=1, alarm=2)}
QUIET, WARN, ALARM = [0.1] * 3, [1.5] * 3, [3] * 3


def story(rig):
    return [(event.kind.value, event.phase.value) for event in rig.of(Event)]


def test_a_reading_must_fall_through_the_deadband_to_clear():
    rig = Rig(thresholds=LOUD).play(*[0.97] * 4, *WARN, *[0.97] * 5, *[0.94] * 3)
    assert [event[:2] for event in rig.events] == [(7, "raised"), (15, "cleared")]


@pytest.mark.parametrize("action", ["acknowledge", "shelve"])
def test_getting_worse_cancels_acknowledgement_and_shelving(action):
    rig = Rig(thresholds=LOUD).play(*WARN)
    assert rig.obey(action).ok
    assert story(rig.play(*WARN, *ALARM))[2:] == [("changed", "unacknowledged")]
    assert rig.of(Event)[-1].shelved_until is None


def test_a_shelved_alarm_is_silent_however_it_chatters_until_its_time_is_up():
    rig = Rig(thresholds=LOUD).play(*WARN)
    rig.obey("shelve", seconds=20)
    rig.play(*(QUIET + WARN) * 3, *WARN)
    assert [event[:2] for event in rig.events] == [(3, "raised"), (3, "shelved"), (23, "changed")]


def test_an_alarm_that_went_away_while_shelved_clears_when_its_time_is_up():
    rig = Rig(thresholds=LOUD).play(*WARN)
    rig.obey("shelve", seconds=8)
    assert rig.play(*QUIET * 3).events[-1][:2] == (11, "cleared")


def test_acknowledging_a_whole_machine_ends_no_shelving():
    rig = Rig(thresholds=LOUD | {"peak_g": Limits(warning=1, alarm=None)}).play(*WARN)
    shelved, other = (event.alarm_id for event in rig.of(Event))
    rig.obey("shelve", alarm_id=shelved)
    assert rig.obey("acknowledge").message.startswith("1 alarm(s)")
    assert [event.alarm_id for event in rig.of(Event)[3:]] == [other]
    rig.obey("shelve")
    assert shelved in rig.obey("acknowledge").message
    assert rig.obey("acknowledge", alarm_id=shelved).ok
    assert story(rig)[-2:] == [("shelved", "shelved"), ("acknowledged", "acknowledged")]


def test_a_latching_alarm_waits_to_be_seen():
    rig = Rig(thresholds=LOUD, alarms=AlarmRules(latch=True)).play(*WARN, *QUIET * 3)
    assert rig.healths[-1] == "warning"
    rig.obey("acknowledge")
    assert story(rig)[1:] == [("changed", "returned"), ("cleared", "normal")]


def test_a_fault_that_comes_and_goes_is_not_a_stream():
    rig = Rig(model=MODEL).play(*([1] * 4 + [0.1] * 12) * 12)
    assert [event[1] for event in rig.events] == ["raised", "cleared", "raised"]


def test_a_restart_neither_raises_an_alarm_anew_nor_forgets_to_clear_it():
    before = Rig(thresholds=LOUD).play(*WARN)
    before.obey("acknowledge")
    rig = Rig(Memory(before.of(Event)[-1:]), thresholds=LOUD).play(*WARN * 2, *QUIET)
    assert rig.healths[0] == "warning"
    (cleared,) = rig.of(Event)
    assert (cleared.kind.value, cleared.alarm_id) == ("cleared", before.of(Event)[0].alarm_id)


@pytest.mark.parametrize(("clock", "clears"), [(1085, 1085 + 21), (0, None)])
def test_a_restart_does_not_let_old_damage_clear_in_a_quiet_moment(clock, clears):
    before = Rig(start=1000, model=MODEL).play(*[1] * 83)
    before.obey("acknowledge")
    rig = Rig(Memory(before.of(Event)[-1:]), clock, model=MODEL).play(*[0.1] * 25)
    assert [event[:2] for event in rig.events] == ([(clears, "cleared")] if clears else [])


@pytest.mark.parametrize(("clock", "expires"), [(1008, 1013), (0, 10), (5000, 5001)])
def test_shelving_goes_on_after_a_restart_and_a_wrong_clock_does_not_prolong_it(clock, expires):
    before = Rig(start=1000, thresholds=LOUD).play(*WARN)
    before.obey("shelve", seconds=10)
    rig = Rig(Memory(before.of(Event)[-1:]), clock, thresholds=LOUD).play(*WARN * 4)
    assert [event[:2] for event in rig.events] == [(expires, "changed")]


def test_shelving_ends_on_time_once_a_board_that_woke_in_the_past_has_set_its_clock():
    before = Rig(start=1000, thresholds=LOUD).play(*WARN)
    before.obey("shelve", seconds=3600)
    rig = Rig(Memory(before.of(Event)[-1:]), thresholds=LOUD).play(*WARN)
    rig.clock_step = 4595
    assert [event[:2] for event in rig.play(*WARN * 2).events] == [(4603, "changed")]


@pytest.mark.parametrize("step", [-1e6, 1e6])
def test_a_clock_that_jumps_neither_ends_nor_prolongs_shelving(step):
    rig = Rig(start=2e6, thresholds=LOUD).play(*WARN)
    rig.obey("shelve", seconds=5)
    rig.clock_step = step
    assert rig.play(*WARN * 2).events[-1][:2] == (2e6 + step + 8, "changed")


@pytest.mark.parametrize("before", [{"thresholds": LOUD}, {"model": MODEL}], ids=["limit", "model"])
@pytest.mark.parametrize(
    "left", [{}, {"rpm": Limits(warning=1)}], ids=["alone", "beside a held one"]
)
def test_an_alarm_whose_check_was_removed_clears_and_claims_no_recovery(before, left):
    events = Rig(**before).play(*WARN).of(Event)
    rig = Rig(Memory(events), events[-1].time, thresholds=left).play(*WARN)
    assert story(rig) == [("cleared", "normal")]
    assert "removed from the configuration" in rig.of(Event)[0].remark


def test_a_true_recovery_after_a_restart_is_called_one():
    events = Rig(thresholds=LOUD).play(*WARN).of(Event)
    (cleared,) = Rig(Memory(events), thresholds=LOUD).play(*QUIET).of(Event)
    assert "back to normal" in cleared.remark


def test_an_alarm_keeps_the_waveform_from_before_and_after_it():
    rig = Rig(thresholds=LOUD).play(*QUIET * 4, *WARN, *ALARM * 2)
    waveform = rig.of(Waveform)[-1]
    assert (waveform.name, waveform.complete) == (rig.of(Event)[0].alarm_id, True)
    assert waveform.start == pytest.approx(5)
    levels = waveform.samples.reshape(-1, RATE).std(axis=1)
    np.testing.assert_allclose(levels, [0.1] * 7 + WARN + [3] * 5, rtol=1e-3)


def test_an_alarm_just_after_a_gap_keeps_the_fault_and_not_the_longer_calm_before_it():
    rig = Rig(thresholds=LOUD, alarms=AlarmRules(on=1)).play(*QUIET * 4)
    rig.feed(sine(1.5, 1), continues=False).play(*WARN * 2)
    levels = [one.samples.reshape(-1, RATE).std(axis=1) for one in rig.of(Waveform)]
    assert levels == [pytest.approx([1.5], rel=1e-3), pytest.approx([1.5] * 6, rel=1e-3)]


@pytest.mark.parametrize(
    ("action", "details", "reason"),
    [
        ("acknowledge", {}, "no open alarm"),
        ("acknowledge", {"alarm_id": "x"}, "No open alarm has the id"),
        ("relearn", {"point": "drive_and"}, 'Did you mean "drive_end"'),
        ("shelve", {"seconds": float("inf")}, "at most"),
        ("capture", {"seconds": 0, "capture_id": "x"}, "more than 0"),
    ],
)
def test_a_command_that_cannot_be_obeyed_says_why(action, details, reason):
    result = Rig().play(0.1).obey(action, **details)
    assert not result.ok
    assert reason in result.message


STEPS = st.sampled_from([QUIET, WARN, ALARM, [3], [0.1], "acknowledge", "shelve"])


@given(st.lists(STEPS, max_size=12), st.booleans())
def test_whatever_happens_each_alarm_is_raised_once_and_can_be_brought_to_an_end(steps, latch):
    rig = Rig(thresholds=LOUD, alarms=AlarmRules(latch=latch))
    for step in [*steps, QUIET, QUIET, "acknowledge"]:
        rig.obey(step, seconds=4) if isinstance(step, str) else rig.play(*step)
    kinds = {}
    for event in rig.of(Event):
        kinds.setdefault(event.alarm_id, []).append(event.kind.value)
    for first, *between, last in kinds.values():
        assert (first, last) == ("raised", "cleared")
        assert not {"raised", "cleared"} & set(between)
    assert rig.play(0.1).healths[-1] == "ok"
