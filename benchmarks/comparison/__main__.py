"""python -m benchmarks.comparison DATA

Prints the tables of docs/papers.md. Results are kept as they come, so a stopped run goes on;
delete the results file after changing a network or a recipe.
"""

import json
import multiprocessing
import sys
from concurrent.futures import ProcessPoolExecutor, as_completed
from pathlib import Path
from typing import Annotated

import torch
import typer

from benchmarks.comparison.costs import measure_costs
from benchmarks.comparison.plan import CONTENDERS, TRIALS, run_trial
from benchmarks.comparison.tables import tables
from lwmodels.fitting import tune_process


def main(
    data: Annotated[Path, typer.Argument(help="Holds cwru, uestc, gearbox and helical_gear.")],
    results_file: Annotated[Path, typer.Option("--results")] = Path("build/comparison.json"),
    jobs: Annotated[int, typer.Option(help="Trials at once, each on one core.")] = 2,
    only: Annotated[str, typer.Option(help="Only trials with this in their name.")] = "",
    costs: Annotated[bool, typer.Option(help="Also time the networks; wants an idle CPU.")] = True,
) -> None:
    results = json.loads(results_file.read_text()) if results_file.exists() else {}
    results_file.parent.mkdir(parents=True, exist_ok=True)

    def keep(key: str, result: dict[str, float]) -> None:
        results[key] = result
        results_file.write_text(json.dumps(results, indent=1))
        print(key, {name: round(value, 4) for name, value in result.items()}, file=sys.stderr)

    due = [trial.key for trial in TRIALS if only in trial.key and trial.key not in results]
    with ProcessPoolExecutor(jobs, multiprocessing.get_context("spawn")) as pool:
        running = {pool.submit(run_trial, key, data): key for key in due}
        for finished in as_completed(running):
            if error := finished.exception():
                print(running[finished], f"failed: {error}", file=sys.stderr)
            else:
                keep(running[finished], finished.result())
    tune_process()
    torch.set_num_threads(1)
    for contender in CONTENDERS:
        if costs and only in contender.name and contender.name not in results:
            keep(contender.name, measure_costs(contender))
    print(tables(TRIALS, results))
    if not results.keys() >= set(due):
        raise typer.Exit(1)


if __name__ == "__main__":
    typer.run(main)
