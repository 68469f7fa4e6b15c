import json

import pytest
from hypothesis import given
from hypothesis import strategies as st
from rich.cells import cell_len

from lwagent.cli.fleet_table import sentence, table
from lwagent.fleet.hearing import understood
from lwagent.fleet.lookout import Overview
from lwagent.fleet.roster import Roster
from lwagent.fleet.rows import rows
from lwagent.mqtt.subscription import Message
from lwagent.values.payloads import to_json
from tests.rigs.fleet import NOW, WORDS, event, state

STATE, FAULT = "line3/fan/end/state", "line3/fan/end/fault"


class Desk:
    def __init__(self):
        self.roster, self.now, self.journal = Roster(), 0.0, []

    def hear(self, topic, text, retained=False):
        message = Message(f"lwagent/{topic}", text, NOW + self.now, retained)
        self.roster.take(understood(message), self.now)

    def wait(self, seconds):
        self.now += seconds
        self.journal += self.roster.changes(self.now)

    def alarms(self):
        self.wait(0)
        return [(line["event"], line["id"]) for line in self.journal if line["kind"] == "alarm"]

    def column(self, *names):
        return [tuple(getattr(row, name) for name in names) for row in rows(self.roster, self.now)]

    def screen(self, width, height):
        overview = Overview(rows(self.roster, self.now), [], 0, 0, 0, 0)
        return [line.plain for line in table(overview, "", width, height)]


@pytest.fixture
def desk():
    return Desk()


def test_an_alarm_from_before_shows_at_once_even_if_its_agent_is_long_gone(desk):
    desk.hear("line3/status", "offline", retained=True)
    desk.hear(STATE, state("alarm", NOW - 7200, alarm_id="a"), retained=True)
    assert desk.alarms() == [("open", "a")]
    shown = f"line3 offline 2h was alarm fan/end outer_race unacknowledged {WORDS}"
    assert desk.screen(200, 9)[2].split() == shown.split()


def test_an_alarm_that_came_and_went_between_two_looks_stays_for_a_quarter_of_an_hour(desk):
    desk.hear(FAULT, event("raised", "a", 1))
    desk.hear(FAULT, event("cleared", "a", 2))
    assert desk.alarms() == [("raised", "a"), ("cleared", "a")]
    for seconds, shown in ((890, ("cleared", WORDS)), (20, ("", ""))):
        desk.wait(seconds)
        desk.hear(STATE, state())
        assert desk.column("alarm", "message") == [shown]


def test_a_state_that_runs_ahead_of_its_event_does_not_double_it(desk):
    for said, kind, seq in ((state("alarm", alarm_id="a"), "raised", 1), (state(), "cleared", 2)):
        desk.hear(STATE, said)
        desk.wait(0.5)
        desk.hear(FAULT, event(kind, "a", seq))
        desk.wait(5)
    assert desk.alarms() == [("raised", "a"), ("cleared", "a")]


def test_states_make_up_for_lost_events_and_the_gap_is_told(desk):
    desk.hear(FAULT, event("raised", "a", 1))
    for said in (state(), state("warning", alarm_id="b")):
        desk.hear(STATE, said)
        desk.wait(3)
    desk.hear(FAULT, event("acknowledged", "b", 4))
    assert desk.alarms() == [("raised", "a"), ("closed", "a"), ("open", "b"), ("acknowledged", "b")]
    assert {"kind": "missed", "agent": "line3", "events": 2} in desk.journal


def test_an_agent_that_dies_right_after_raising_keeps_its_alarm(desk):
    desk.hear(STATE, state())
    desk.hear(FAULT, event("raised", "a", 1))
    desk.wait(60)
    assert desk.column("condition", "status", "alarm") == [("alarm", "stale", "unacknowledged")]


def test_repeats_are_dropped_but_not_the_events_of_an_agent_that_counts_anew(desk):
    for said in [("raised", "a", 1), ("cleared", "a", 2)] * 2 + [("raised", "b", 1)]:
        desk.hear(FAULT, event(*said))
    assert desk.alarms() == [("raised", "a"), ("cleared", "a"), ("raised", "b")]
    assert desk.roster.missed == 0


def test_a_point_shows_each_of_its_alarms_and_keeps_them_while_stopped(desk):
    desk.hear(FAULT, event("raised", "a", 1, "warning"))
    desk.hear(FAULT, event("raised", "b", 2))
    desk.hear(STATE, state("stopped", alarm_id="b", other_alarm_ids="a"))
    desk.wait(5)
    assert desk.column("condition", "health") == [("alarm", "stopped"), ("warning", "stopped")]


def test_a_less_urgent_alarm_shows_and_goes_though_none_of_its_events_is_heard(desk):
    desk.hear(STATE, state("alarm", alarm_id="a", other_alarm_ids="b;c"), retained=True)
    assert desk.alarms() == [("open", "a"), ("open", "b"), ("open", "c")]
    desk.hear(STATE, state("warning", alarm_id="b"))
    desk.wait(3)
    desk.hear(STATE, state("warning", alarm_id="b"))
    assert desk.alarms()[3:] == [("closed", "a"), ("closed", "c")]
    assert desk.column("condition", "message") == [("warning", WORDS)]


def test_one_of_several_alarms_is_not_given_the_fault_of_the_whole_point(desk):
    both = state("alarm", fault="outer_race", alarm_id="a", other_alarm_ids="b")
    desk.hear(STATE, both, retained=True)
    assert desk.alarms() == [("open", "a"), ("open", "b")]
    (point,) = desk.roster.agents["line3"].points.values()
    assert {(alarm.fault, alarm.severity) for alarm in point.alarms.values()} == {(None, None)}
    assert desk.column("condition", "fault") == [("alarm", "outer_race"), ("alarm", "")]


def test_a_wrong_clock_is_not_staleness_but_one_silent_point_is(desk):
    desk.hear("line3/fan/far/state", state())
    desk.wait(11)
    desk.hear(STATE, state(time=0))
    assert desk.column("point", "status", "age_s") == [("fan/far", "stale", 11)]


def test_what_is_deleted_from_the_broker_leaves_the_table(desk):
    desk.hear("line3/status", "online")
    desk.hear(STATE, state("alarm", alarm_id="a"), retained=True)
    desk.wait(1)
    desk.hear(STATE, "")
    desk.hear(FAULT, event("cleared", "a", 2))
    assert desk.column("point") == [("0 points",)]
    desk.hear("line3/status", "")
    desk.wait(1)
    assert (desk.column("agent"), desk.journal[-1]["status"]) == ([], "removed")


def test_the_worst_come_first_and_the_rest_are_counted(desk):
    desk.hear("quiet/fan/end/state", state(time=NOW - 60), retained=True)
    desk.hear("gone/status", "offline")
    for health in ("stopped", "sensor_fault", "warning", "alarm"):
        desk.hear(f"{health}/fan/end/state", state(health))
    for number in range(300):
        desk.hear(f"fine{number}/fan/end/state", state())
    *lines, last = desk.screen(80, 8)
    worst = ["alarm", "warning", "sensor_fault", "gone", "quiet"]
    assert [line.split()[0] for line in lines[2:]] == worst
    assert last == "301 more: 1 stopped, 300 ok"
    assert len(desk.screen(80, None)) == len(desk.screen(80, 308)) == 308


@pytest.mark.parametrize(
    "text",
    [
        "[" * 100_000,
        "9" * 5000,
        "null",
        "[]",
        '{"health": ["ok"], "id": {}}',
        '{"health": "great"}',
    ],
    ids=lambda text: text[:12],
)
def test_another_programs_message_makes_no_agent(desk, text):
    for topic in (STATE, FAULT, "line3/status"):
        desk.hear(topic, text)
    assert (desk.roster.agents, desk.roster.ignored) == ({}, 3)


NASTY = ["\x1b[2J", "[red]x", "\x9b", "\u202e", "\ud800", "a\nb", "風機" * 40, "{0}", ""]
ODD_TIMES = ["0001-01-01T00:00:00+23:59", "0001-01-01", "9999-12-31T23:59:59-23:59"]
texts = st.sampled_from(NASTY + ODD_TIMES) | st.text()
values = texts | st.none() | st.floats() | st.integers() | st.lists(st.integers(), max_size=1)
KEYS = ["time", "fault", "message", "alarm_id", "alarm_state", "id", "seq", "severity", "state"]
KEYS += ["other_alarm_ids"]
messages = st.tuples(
    st.sampled_from(NASTY),
    st.sampled_from(
        [("state", state(health, alarm_id="a")) for health in ("alarm", "sensor_fault", "ok")]
        + [("fault", event(kind, "a", 1)) for kind in ("raised", "cleared")]
    ),
    st.dictionaries(st.sampled_from(KEYS), values),
    st.booleans(),
)


@given(st.lists(messages, max_size=6), st.integers(1, 200), st.integers(1, 12))
def test_any_payloads_give_plain_text_that_fits_any_terminal(heard, width, height):
    desk = Desk()
    for name, (kind, text), changed, retained in heard:
        desk.hear(f"{name}/{name}/end/{kind}", json.dumps(json.loads(text) | changed), retained)
        desk.wait(3)
    lines = desk.screen(width, height)
    assert 0 < len(lines) <= height
    assert all(cell_len(line) <= width for line in lines)
    lines += [form(change) for change in desk.journal for form in (sentence, to_json)]
    assert all(line.isprintable() for line in lines)
