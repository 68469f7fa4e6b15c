"""Takes the report's measurements and fills in its template."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import partial
from pathlib import Path

import numpy as np

from lwagent.inference.classifier import Classifier
from lwagent.inference.folder import ModelFolder
from lwagent.inference.sessions import PROVIDER_GRAPHS
from lwagent.reports.figures import inline_figure
from lwagent.reports.page import render
from lwagent.values.choices import Provider
from lwagent.values.signal import Samples
from lwmodels.corpus import Classes
from lwmodels.evaluation import Exam, Score, score, unknown_share, with_paper_noise
from lwmodels.interference import WAVEFORMS, mixed_with
from lwmodels.networks.lwconvformer import KERNELS, STAGES
from lwmodels.report.classes import class_scores
from lwmodels.report.embeddings import distances, stratified_sample, tsne_map
from lwmodels.report.gates import gates_by_class
from lwmodels.report.plots import draw_learning, draw_map, draw_noise, mark_of

# One level makes no curve. This passes through the paper's levels, and a step beyond.
SWEEP = (0.0, 0.1, 0.2, 0.3, 0.4, 0.5)
WIDE_INCHES, SQUARE_INCHES = (10, 3.4), (6.2, 6.2)


@dataclass(frozen=True)
class Sitting:
    """One model at one exam."""

    folder: ModelFolder
    classifier: Classifier
    provider: Provider
    """The one really in use."""
    dataset: Path
    exam: Exam
    held_out: bool
    seed: int


def evaluation_page(sitting: Sitting, scores: Mapping[float, Score]) -> str:
    """`scores` are those that the user asked for, by noise level."""
    card, windows, seed = sitting.folder.card, sitting.exam.windows, sitting.seed
    measure = partial(score, sitting.classifier, windows, seed=seed)

    def at(level: float) -> Score:
        return scores.get(level) or measure(with_paper_noise(level))

    levels = {level: at(level) for level in (sorted(scores) if any(scores) else SWEEP)}
    kinds = {name: measure(mixed_with(wave, card.rate_hz)) for name, wave in WAVEFORMS.items()}
    clean = at(0)
    chosen = stratified_sample(windows.classes, seed)
    embeddings, classes = clean.embeddings[chosen], windows.classes[chosen]
    prepared = sitting.classifier.prepare(windows.samples[chosen])
    epochs = card.training.epochs
    kept = 1 + epochs.index(card.training.kept)
    return render(
        "lwmodels.report",
        "evaluation.html",
        sitting=sitting,
        model=sitting.folder.path.resolve(),
        dataset=sitting.dataset.resolve(),
        card=card,
        graph=PROVIDER_GRAPHS[sitting.provider],
        recordings=len(np.unique(windows.origins)),
        clean=clean,
        unknown_share=unknown_share(sitting.folder.recogniser, card, windows, clean),
        classes=class_scores(windows.classes, clean.probabilities.argmax(axis=1), len(card.labels)),
        levels=levels,
        kinds=kinds,
        noise_figure=inline_figure(partial(draw_noise, levels=levels, kinds=kinds), WIDE_INCHES),
        kept=kept,
        learning_figure=inline_figure(
            partial(draw_learning, epochs=epochs, kept=kept), WIDE_INCHES
        ),
        sampled=len(chosen),
        map_figure=_map_figure(embeddings, classes, seed),
        mark_of=mark_of,
        distances=distances(embeddings, classes),
        gates=gates_by_class(sitting.folder, prepared, classes),
        stages=STAGES,
        kernels=KERNELS,
    )


def _map_figure(embeddings: Samples, classes: Classes, seed: int) -> str | None:
    if (points := tsne_map(embeddings, seed)) is None:
        return None
    return inline_figure(partial(draw_map, points=points, classes=classes), SQUARE_INCHES)
