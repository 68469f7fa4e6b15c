"""Rows and changes as lines for people. What came from the broker is shown as text and no more."""

from collections import Counter
from collections.abc import Iterable, Sequence

from rich.cells import cell_len
from rich.text import Text

from lwagent.cli.terminal import HEALTH_STYLES
from lwagent.fleet.lookout import Overview
from lwagent.fleet.rows import CLEARED, Row
from lwagent.values.payloads import Payload

# The most telling first, as a narrow terminal cuts off the rest.
HEADERS = ("Agent", "Status", "Health", "Point", "Fault", "Alarm", "Message")
MIN_COLUMN = 12
STYLES = HEALTH_STYLES | {"ok": "", "offline": "red", "stale": "yellow", CLEARED: "cyan"}
NOBODY = "No agent heard. If some run, check that the broker lets this user read lwagent/#."


def printable(text: str) -> str:
    """Without escape sequences, line breaks, or marks that turn the writing round."""
    return text if text.isprintable() else "".join(c if c.isprintable() else "?" for c in text)


def table(overview: Overview, notice: str, width: int, height: int | None = None) -> list[Text]:
    """At most `height` lines of `width` cells. The rows that do not fit are counted in the last."""
    top = [Text(printable(notice), "bold reverse")] if notice else []
    top.append(Text(_headline(overview), "bold"))
    room = len(overview.rows) + 1 if height is None else height - len(top)
    if not overview.rows:
        body = [] if notice else [Text(NOBODY)]
    elif len(overview.rows) < room:
        body = _aligned(overview.rows, width)
    else:
        shown = max(0, room - 2)
        body = _aligned(overview.rows[:shown], width) if shown else []
        rest = Counter(row.condition for row in overview.rows[shown:])
        body.append(Text(f"{rest.total()} more: {_counted(rest.items())}", "bold"))
    lines = (top + body)[:height]
    for line in lines:
        line.rstrip()
        line.truncate(width, overflow="ellipsis")
    return lines


def sentence(change: Payload) -> str:
    """One line of the journal."""
    match change:
        case {"kind": "alarm"}:
            what = " ".join(
                str(change[key]) for key in ("severity", "fault", "event") if change[key]
            )
            where = "{agent} {machine}/{point}".format_map(change)
            words = f"{where}: {what}. {change['message'] or ''}"
        case {"kind": "agent", "agent": agent, "status": status}:
            health = change.get("health") if status == "online" else None
            words = f"{agent} is {status}" + (f", health {health}" if health else "")
        case {"kind": "missed", "agent": agent, "events": events}:
            words = f"{agent}: {events} event(s) did not arrive"
        case _:
            plain = "Connected to" if change["connected"] else "Not connected to"
            words = str(change["message"] or f"{plain} the broker.")
    return printable(words.rstrip())


def _headline(overview: Overview) -> str:
    statuses = Counter(overview.statuses)
    rare = {
        "offline": statuses["offline"],
        "stale": statuses["stale"],
        "event(s) missed": overview.missed,
        "raised while watching": overview.raised,
        "foreign message(s) ignored": overview.ignored,
    }
    always = {"agent(s)": len(overview.statuses), "open alarm(s)": overview.open_alarms}
    return _counted([*always.items(), *((what, count) for what, count in rare.items() if count)])


def _counted(counts: Iterable[tuple[str, int]]) -> str:
    return ", ".join(f"{count} {what}" for what, count in counts)


def _aligned(rows: Sequence[Row], width: int) -> list[Text]:
    grid = [HEADERS, *map(_cells, rows)]
    widest = max(MIN_COLUMN, width // 4)
    widths = [min(widest, max(map(cell_len, column))) for column in zip(*grid, strict=True)]
    lines = []
    styles = ["underline", *(STYLES.get(row.condition, "") for row in rows)]
    for cells, style in zip(grid, styles, strict=True):
        parts = [Text(cell) for cell in cells]
        for part, cell_width in zip(parts[:-1], widths, strict=False):
            part.truncate(cell_width, overflow="ellipsis", pad=True)
        lines.append(Text("  ", style).join(parts))
    return lines


def _cells(row: Row) -> tuple[str, ...]:
    status, health = row.status, row.health
    if row.age_s is not None:
        status, health = f"{status} {_span(row.age_s)}", health and f"was {health}"
    return tuple(
        map(printable, (row.agent, status, health, row.point, row.fault, row.alarm, row.message))
    )


def _span(seconds: float) -> str:
    for unit, length_s in (("d", 86_400), ("h", 3600), ("m", 60)):
        if seconds >= 2 * length_s:
            return f"{seconds // length_s:.0f}{unit}"
    return f"{seconds:.0f}s"
