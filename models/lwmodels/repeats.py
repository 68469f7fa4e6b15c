"""The same training from several seeds, as the papers report it, and then once on everything."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass, replace
from pathlib import Path

from lwagent.inference.card import CPU_GRAPH, ModelCard
from lwagent.inference.classifier import Classifier
from lwagent.inference.folder import ModelFolder
from lwagent.inference.plain import cpu_session
from lwagent.inference.runners import DirectRunner
from lwmodels.evaluation import NOISE_LEVELS, Score, score, unknown_share, with_paper_noise
from lwmodels.export.folder import write_model_folder
from lwmodels.fitting import Progress
from lwmodels.plans import Plan
from lwmodels.splits import without_test
from lwmodels.task import Task
from lwmodels.training import train_model


@dataclass(frozen=True)
class Run:
    card: ModelCard
    scores: dict[float, Score]
    """Of the CPU graph on the test part, by noise level."""
    unknown_share: float
    """Of the test part without noise."""
    kept: bool = False


def train_repeatedly(
    task: Task, plan: Plan, seeds: Iterable[int], out: Path, tell: Callable[[Progress], None]
) -> list[Run]:
    """Leaves in `out` the model that did best in validation; the test part has no say."""
    test, runs = task.windows(task.split.test), []
    best: ModelCard | None = None
    for seed in seeds:
        card, files = train_model(task, plan, seed, tell)
        classifier = Classifier(card, DirectRunner(cpu_session(files[CPU_GRAPH])))
        recogniser = ModelFolder(out, card, files).recogniser
        scores = {level: score(classifier, test, with_paper_noise(level)) for level in NOISE_LEVELS}
        runs.append(Run(card, scores, unknown_share(recogniser, card, test, scores[0])))
        if best is None or card.training.kept.validation_loss < best.training.kept.validation_loss:
            best = card
            write_model_folder(out, card, files)
    return [replace(run, kept=run.card is best) for run in runs]


def train_on_everything(
    task: Task, plan: Plan, measured: ModelCard, out: Path, tell: Callable[[Progress], None]
) -> None:
    """Replaces the model in `out` by one that learned the test part too, and keeps its accuracy."""
    whole = replace(task, split=without_test(task.split, task.signals, plan.recipe.shares))
    card, files = train_model(whole, plan, measured.training.seed, tell)
    write_model_folder(out, card.model_copy(update={"accuracy": measured.accuracy}), files)
