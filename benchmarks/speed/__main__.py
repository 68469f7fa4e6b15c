"""Prints the table of docs/speed.md. A ratio above 1 means that lwagent is ahead."""

import argparse
import compileall
import importlib
import os
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import lwagent
from benchmarks.speed.rows import HEADING, Options

# Modules of this package, in the table's order.
PARTS = (
    "commands",
    "daemon",
    "frontends",
    "networks",
    "emd",
    "readers",
    "store",
    "service",
    "training",
)
# These run an agent beside its broker and clients. The rest get one core, though pandas would
# take all that there are.
ON_ALL_CORES = "daemon", "service"


def main(arguments: list[str] | None = None) -> None:
    parser = argparse.ArgumentParser("python -m benchmarks.speed", description=__doc__)
    parser.add_argument("data", type=Path, nargs="?", help="the folder of public datasets")
    parser.add_argument("--only", choices=PARTS, action="append", help="may be repeated")
    parser.add_argument("--quick", action="store_true", help="only show that it runs")
    given = parser.parse_args(arguments)
    if given.data and not given.data.is_dir():
        parser.error(f"{given.data} is no folder")

    # As pip and the Debian package leave it, and as the peers' libraries are.
    compileall.compile_dir(Path(lwagent.__file__).parent, quiet=1)
    print(HEADING)
    for name in given.only or PARTS:
        part = importlib.import_module(f"benchmarks.speed.{name}")
        with tempfile.TemporaryDirectory() as scratch, _cores_for(name):
            for row in part.rows(Options(Path(scratch), given.data, given.quick)):
                print(row.markdown(), flush=True)


@contextmanager
def _cores_for(part: str) -> Iterator[None]:
    cores = os.sched_getaffinity(0)
    os.sched_setaffinity(0, cores if part in ON_ALL_CORES else {max(cores)})
    try:
        yield
    finally:
        os.sched_setaffinity(0, cores)


if __name__ == "__main__":
    os.environ["OMP_NUM_THREADS"] = "1"  # Figures are for one core. No part is imported yet.
    main()
