"""Finding channels by name or by number."""

from collections.abc import Iterable, Sequence

from lwagent.values.errors import InputError


def numbered(count: int) -> tuple[str, ...]:
    """Names for channels that have none."""
    return tuple(str(row) for row in range(count))


def channel_rows(wanted: Iterable[str], names: Sequence[str], owner: str) -> tuple[int, ...]:
    """The row of each wanted channel. A name wins over a number, and numbers count from 0."""
    rows = {name: row for known in (numbered(len(names)), names) for row, name in enumerate(known)}
    try:
        return tuple(rows[channel] for channel in wanted)
    except KeyError as missing:
        raise InputError(
            f'{owner} has no channel "{missing.args[0]}". '
            f"Its channels are {', '.join(names)}; numbers count from 0."
        ) from None
