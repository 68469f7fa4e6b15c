"""The same training from several seeds, as the papers report it."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass, replace
from pathlib import Path

from lwagent.inference.card import CPU_GRAPH, ModelCard
from lwagent.inference.classifier import Classifier
from lwagent.inference.runners import DirectRunner
from lwagent.inference.sessions import cpu_session
from lwagent.values.choices import NetworkKind
from lwmodels.evaluation import NOISE_LEVELS, score, with_paper_noise
from lwmodels.export.folder import write_model_folder
from lwmodels.fitting import Progress
from lwmodels.recipes import Recipe
from lwmodels.task import Task
from lwmodels.training import train_model


@dataclass(frozen=True)
class Run:
    card: ModelCard
    accuracies: dict[float, float]
    """Of the CPU graph on the test part, by noise level."""
    kept: bool = False


def train_repeatedly(
    task: Task,
    kind: NetworkKind,
    width: int,
    recipe: Recipe,
    seeds: Iterable[int],
    out: Path,
    tell: Callable[[Progress], None],
) -> list[Run]:
    """Leaves in `out` the model that did best in validation; the test part has no say."""
    test, runs = task.windows(task.split.test), []
    best: ModelCard | None = None
    for seed in seeds:
        card, files = train_model(task, kind, width, recipe, seed, tell)
        classifier = Classifier(card, DirectRunner(cpu_session(files[CPU_GRAPH])))
        scores = {level: score(classifier, test, with_paper_noise(level)) for level in NOISE_LEVELS}
        runs.append(Run(card, {level: result.accuracy for level, result in scores.items()}))
        if best is None or _validation_loss(card) < _validation_loss(best):
            best = card
            write_model_folder(out, card, files)
    return [replace(run, kept=run.card is best) for run in runs]


def _validation_loss(card: ModelCard) -> float:
    return min(epoch.validation_loss for epoch in card.training.epochs)
