"""Carrying out a command, or saying why not."""

from lwagent.monitor.alarms import SHELVED
from lwagent.monitor.baseline import LearnedBaseline
from lwagent.monitor.layer import MACHINE
from lwagent.monitor.point import Point
from lwagent.values.commands import Action, Command, Result
from lwagent.values.errors import InputError, suggestion
from lwagent.values.signal import Instant

# A shift, a month. Nothing is muted for ever.
SHELVE_S, LONGEST_SHELVE_S = 8 * 3600, 31 * 86_400
# It is held in memory until it is complete.
CAPTURE_S, LONGEST_CAPTURE_S = 10, 120


def obey(command: Command, points: list[Point], now: Instant) -> Result:
    try:
        chosen = _chosen(command, points)
        match command.action:
            case Action.ACKNOWLEDGE | Action.SHELVE:
                return Result(True, _answer_alarms(command, chosen, now))
            case Action.RELEARN:
                return Result(True, _relearn(chosen))
            case Action.CAPTURE:
                return Result(True, _capture(command, chosen))
    except InputError as error:
        return Result(False, str(error))


def _chosen(command: Command, points: list[Point]) -> list[Point]:
    if command.machine is None and command.alarm_id is None:
        raise InputError("Name a machine, or an alarm by its id.")
    for kind, name, at in (("machine", command.machine, 0), ("point", command.point, 1)):
        names = dict.fromkeys(point.spec.key[at] for point in points)
        if name is not None and name not in names:
            raise InputError(f'There is no {kind} "{name}". {suggestion(name, names)}')
        points = [point for point in points if name in (None, point.spec.key[at])]
    if command.alarm_id is None:
        return points
    for point in points:
        if any(entry.id == command.alarm_id for entry in point.alarms.open.values()):
            return [point]
    raise InputError(f'No open alarm has the id "{command.alarm_id}".')


def _answer_alarms(command: Command, points: list[Point], now: Instant) -> str:
    shelve, count, passed_over = command.action is Action.SHELVE, 0, []
    seconds = _seconds(command, SHELVE_S, LONGEST_SHELVE_S)
    for point in points:
        alarms = point.alarms
        for entry in alarms.open.values():
            if not shelve and command.alarm_id is None and entry.alarm.phase in SHELVED:
                # Acknowledging would end a shelving that somebody else may have meant.
                passed_over.append(entry.id)
            elif command.alarm_id in (None, entry.id):
                count += 1
                point.announce(
                    alarms.shelve(now, entry, seconds) if shelve else alarms.acknowledge(now, entry)
                )
    if passed_over and not count:
        raise InputError(
            f"All open alarms at {_names(points)} are shelved. "
            f"To end that, acknowledge one by its id: {', '.join(passed_over)}."
        )
    if not count:
        raise InputError(f"There is no open alarm at {_names(points)}.")
    done = f"shelved for {seconds / 3600:.3g} h" if shelve else "acknowledged"
    return f"{count} alarm(s) at {_names(points)} {done}."


def _relearn(points: list[Point]) -> str:
    for point in points:
        assert isinstance(point.inspection.baseline, LearnedBaseline), "a live point learns"
        point.inspection.baseline.relearn()
        if entry := point.alarms.entries.get(MACHINE):
            entry.alarm.forget_lingering()
    return f"Learning {_names(points)} anew. A finished baseline judges until the new one is ready."


def _capture(command: Command, points: list[Point]) -> str:
    seconds = _seconds(command, CAPTURE_S, LONGEST_CAPTURE_S)
    assert command.capture_id, "the daemon names each capture"
    if silent := [point for point in points if not point.has_samples]:
        raise InputError(f"No samples are coming from {_names(silent)}.")
    if any(point.recorder.busy for point in points):
        raise InputError("A capture is still running there. Wait for it to end.")
    for point in points:
        point.recorder.from_now(command.capture_id, seconds)
    return f"Capturing {seconds:g} s at {_names(points)} as {command.capture_id}."


def _seconds(command: Command, usual: float, longest: float) -> float:
    if command.seconds is not None and not 0 < command.seconds <= longest:
        most = f"{longest} s" + (f", which is {longest / 3600:g} h" if longest > 3600 else "")
        raise InputError(f"To {command.action.value}, give more than 0 and at most {most}.")
    return command.seconds or usual


def _names(points: list[Point]) -> str:
    return ", ".join("/".join(point.spec.key) for point in points)
