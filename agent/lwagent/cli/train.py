"""`lwagent train`."""

import atexit
import gc
import statistics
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
    start: Annotated[
        Path | None,
        typer.Option(
            "--from", metavar="MODEL", help="Fine-tune this model: a few seconds will do."
        ),
    ] = None,
    network: Annotated[NetworkKind | None, typer.Option(help="Default: lwconvformer.")] = None,
    frontend: Annotated[FrontEnd | None, typer.Option(help="Default: the recipe's.")] = None,
    width: Annotated[
        int | None, typer.Option(min=4, max=256, help="Default: 32, the papers' size.")
    ] = None,
    label_by: Annotated[LabelBy, typer.Option(help="The column with the classes.")] = LabelBy.LABEL,
    split: Annotated[
        SplitBy | None,
        typer.Option(help="What the test part differs in. Default: the hardest that can be had."),
    ] = None,
    hold_out: Annotated[
        str | None, typer.Option(help="The loads, speeds or parts to test on, with commas between.")
    ] = None,
    refit: Annotated[
        bool, typer.Option("--refit", help="Then train again, with the test part too.")
    ] = False,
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
    from lwagent.inference.folder import open_model_folder
    from lwmodels.export.folder import require_free_for_model
    from lwmodels.fitting import tune_process
    from lwmodels.plans import plan_for
    from lwmodels.repeats import train_on_everything, train_repeatedly
    from lwmodels.task import Selection, load_task

    # After the quick exit of the other commands, torch's CUDA build lists screenfuls of "leaks".
    atexit.unregister(gc.freeze)
    parent = open_model_folder(start) if start else None
    plan = plan_for(recipe, network, frontend, width, parent).lasting(epochs, schedule)
    require_free_for_model(out)
    selection = Selection(dataset, label_by, split, items(hold_out), items(channels), healthy or ())
    task = load_task(selection, plan.recipe.shares, parent.card.training if parent else None)
    tune_process()
    with training_log(task, plan.recipe.epochs) as tell:
        runs = train_repeatedly(task, plan, range(seed, seed + repeats), out, tell)
        kept = next(run for run in runs if run.kept)
        if refit:
            train_on_everything(task, plan, kept.card, out, tell)
    _print_scores(runs, kept, out, json)
    if not json:
        _print_model(kept, out, refit)


def _print_scores(runs: list["Run"], kept: "Run", out: Path, json: bool) -> None:
    from lwagent.cli.terminal import print_table
    from lwagent.values.payloads import to_json

    training, spread = kept.card.training, len(runs) > 1
    levels = {level: [run.scores[level].accuracy for run in runs] for level in kept.scores}
    lines = [
        (level, statistics.fmean(scores), statistics.stdev(scores) if spread else None, max(scores))
        for level, scores in levels.items()
    ]
    if json:
        for level, mean, deviation, best in lines:
            line = {"model": str(out), "noise": level, "accuracy": mean, "repeats": len(runs)}
            line |= {"split": training.split.value, "held_out": training.held_out}
            print(to_json(line | ({"deviation": deviation, "best": best} if spread else {})))
        return
    print(f"Accuracy of the INT8 graph, a window at a time, on {training.held_out}:")
    print_table(
        ["Noise", *([f"Mean of {len(runs)}", "Deviation", "Best"] if spread else ["Accuracy"])],
        (
            [f"{level:g}", *(f"{share:.2%}" for share in (shares if spread else shares[:1]))]
            for level, *shares in lines
        ),
    )


def _print_model(kept: "Run", out: Path, refit: bool) -> None:
    from lwagent.inference.card import CPU_GRAPH, WEIGHTS

    card, clean = kept.card, kept.scores[0]
    worst, its_accuracy = min(clean.class_accuracies.items(), key=lambda item: item[1])
    print(
        f"Without noise, seed {card.training.seed} scores {card.accuracy[CPU_GRAPH]:.2%} from its "
        f"INT8 graph and {card.accuracy[WEIGHTS]:.2%} in torch. The mean over the classes is "
        f"{clean.balanced_accuracy:.2%}, and the worst is {worst} with {its_accuracy:.2%}. "
        f"It answers unknown to {kept.unknown_share:.1%} of the test part."
    )
    if exact := card.exact_shares[CPU_GRAPH]:
        print(f"INT8 cost accuracy in validation, so {exact:.0%} of the layers are not rounded.")
    if refit:
        print(f"Wrote {out}, trained again on everything. The figures are of the first training.")
    else:
        print(f"Wrote {out}. It has not learned {card.training.held_out}: --refit adds that.")
