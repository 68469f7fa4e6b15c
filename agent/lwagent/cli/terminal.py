"""Output for people. Users' names and labels are printed as text, never as markup."""

from collections.abc import Iterable, Sequence

from rich import box
from rich.console import Console
from rich.progress import BarColumn, Progress, TextColumn, TimeRemainingColumn
from rich.table import Column, Table
from rich.text import Text

HEALTH_STYLES = {
    "ok": "green",
    "warning": "yellow",
    "alarm": "bold red",
    "sensor_fault": "magenta",
}
# A pipe has no width, and its reader wants each row on one line.
PIPE_COLUMNS = 400


def console(stderr: bool = False) -> Console:
    output = Console(stderr=stderr, markup=False, emoji=False, highlight=False)
    if not output.is_terminal:
        output.width = PIPE_COLUMNS
    return output


def health_text(health: str) -> Text:
    return Text(health, HEALTH_STYLES.get(health, "dim"))


def print_table(headers: Sequence[str], rows: Iterable[Sequence[str | Text]]) -> None:
    columns = (Column(header, overflow="fold") for header in headers)
    table = Table(*columns, box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False)
    for row in rows:
        table.add_row(*row)
    console().print(table)


def progress_bar() -> Progress:
    """On standard error, and only on a terminal."""
    output = console(stderr=True)
    return Progress(
        TextColumn("{task.description}", markup=False),
        BarColumn(),
        TimeRemainingColumn(),
        console=output,
        transient=True,
        redirect_stdout=False,
        disable=not output.is_terminal,
    )
