"""`lwagent train`."""

import statistics
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from lwagent.cli.options import ChannelsOption, JsonOption, items
from lwagent.values.choices import FrontEnd, LabelBy, NetworkKind, RecipeName, Schedule, SplitBy

if TYPE_CHECKING:
    from lwmodels.repeats import Run


def train(
    dataset: Annotated[
        Path, typer.Argument(help="A folder with index.csv, or a subfolder a label.")
    ],
    out: Annotated[Path, typer.Option(help="The model folder to write.")],
    network: NetworkKind = NetworkKind.LWCONVFORMER,
    frontend: Annotated[FrontEnd | None, typer.Option(help="Default: the recipe's.")] = None,
    width: Annotated[int, typer.Option(min=4, max=256, help="32 is the papers' size.")] = 32,
    label_by: Annotated[LabelBy, typer.Option(help="The column with the classes.")] = LabelBy.LABEL,
    split: Annotated[SplitBy, typer.Option(help="What the test part differs in.")] = SplitBy.TIME,
    hold_out: Annotated[
        str | None, typer.Option(help="The loads, speeds or parts to test on, with commas between.")
    ] = None,
    channels: ChannelsOption = None,
    healthy: Annotated[
        list[str] | None, typer.Option(help="A label that means no fault. May be repeated.")
    ] = None,
    recipe: RecipeName = RecipeName.DEFAULT,
    epochs: Annotated[int | None, typer.Option(min=1, help="Default: the recipe's.")] = None,
    schedule: Annotated[Schedule | None, typer.Option(help="Default: the recipe's.")] = None,
    seed: Annotated[int, typer.Option(min=0, max=2**31)] = 0,
    repeats: Annotated[
        int, typer.Option(min=1, help="Train with this many seeds, for a mean and a spread.")
    ] = 1,
    json: JsonOption = False,
) -> None:
    """Train, quantize and evaluate a classifier, and write its model folder."""
    from lwagent.cli.training_log import training_log
    from lwmodels.export.folder import require_free_for_model
    from lwmodels.fitting import leave_a_core_free
    from lwmodels.recipes import recipe_for
    from lwmodels.repeats import train_repeatedly
    from lwmodels.task import Selection, load_task

    steps = recipe_for(recipe, network, frontend)
    steps = replace(steps, epochs=epochs or steps.epochs, schedule=schedule or steps.schedule)
    require_free_for_model(out)
    selection = Selection(dataset, label_by, split, items(hold_out), items(channels), healthy or ())
    task = load_task(selection, steps.shares)
    leave_a_core_free()
    with training_log(task, steps.epochs) as tell:
        runs = train_repeatedly(task, network, width, steps, range(seed, seed + repeats), out, tell)
    _print_runs(runs, out, json)


def _print_runs(runs: list["Run"], out: Path, json: bool) -> None:
    from lwagent.cli.terminal import print_table
    from lwagent.inference.card import CPU_GRAPH, WEIGHTS
    from lwagent.values.payloads import to_json

    kept = next(run.card for run in runs if run.kept)
    spread = len(runs) > 1
    levels = {level: [run.accuracies[level] for run in runs] for level in runs[0].accuracies}
    lines = [
        (level, statistics.fmean(scores), statistics.stdev(scores) if spread else None, max(scores))
        for level, scores in levels.items()
    ]
    if json:
        for level, mean, deviation, best in lines:
            line = {"model": str(out), "noise": level, "accuracy": mean, "repeats": len(runs)}
            print(to_json(line | ({"deviation": deviation, "best": best} if spread else {})))
        return
    print(f"Accuracy of the INT8 graph, a window at a time, on {kept.training.held_out}:")
    print_table(
        ["Noise", *([f"Mean of {len(runs)}", "Deviation", "Best"] if spread else ["Accuracy"])],
        (
            [f"{level:g}", *(f"{share:.2%}" for share in (shares if spread else shares[:1]))]
            for level, *shares in lines
        ),
    )
    print(
        f"Wrote {out} (seed {kept.training.seed}): {kept.accuracy[CPU_GRAPH]:.2%} from its INT8 "
        f"graph, {kept.accuracy[WEIGHTS]:.2%} in torch."
    )
