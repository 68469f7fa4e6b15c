"""From a task to a checked model folder."""

import time
from collections.abc import Callable

import numpy as np
import safetensors.torch
import torch

from lwagent.inference.card import WEIGHTS, ModelCard, Training
from lwagent.inference.frontends import features, unit_range
from lwagent.values.choices import NetworkKind
from lwagent.values.signal import Samples
from lwmodels.export.checks import checked_logits
from lwmodels.export.folder import checksums
from lwmodels.export.graphs import export_graphs
from lwmodels.fitting import Progress, fit, logits_of, training_device
from lwmodels.networks.architecture import Architecture
from lwmodels.noise import paper_noise
from lwmodels.recipes import Recipe
from lwmodels.task import WINDOW, Task

CALIBRATION_WINDOWS = 768
CALIBRATION_NOISE = 0.4
# Bounds the time and memory of checking four graphs on a large dataset.
CHECKED_WINDOWS = 4000


def train_model(
    task: Task,
    kind: NetworkKind,
    width: int,
    recipe: Recipe,
    seed: int,
    tell: Callable[[Progress], None] = lambda _: None,
) -> tuple[ModelCard, dict[str, bytes]]:
    """The card, and the other files of the model folder by name."""
    sizes = width, len(task.channels), WINDOW, len(task.labels)
    torch.manual_seed(seed)
    network = Architecture(kind, recipe.frontend, *sizes).build(recipe.dropout)
    started = time.monotonic()
    history = fit(network, task.batches(recipe), task.validation(), recipe, seed, tell)
    seconds = time.monotonic() - started

    rng = np.random.default_rng(seed)
    graphs = export_graphs(network, _calibration(task, recipe, rng))
    test = task.windows(task.split.test)
    chosen = rng.permutation(len(test.classes))[:CHECKED_WINDOWS]
    held_out = features(recipe.frontend, unit_range(test.samples[chosen]))
    expected = logits_of(network, held_out)
    logits = {WEIGHTS: expected, **checked_logits(graphs, held_out, expected, test.classes[chosen])}

    files = {WEIGHTS: safetensors.torch.save(network.state_dict()), **graphs}
    card = ModelCard(
        network=kind,
        width=width,
        frontend=recipe.frontend,
        labels=task.labels,
        healthy_labels=task.healthy_labels,
        rate_hz=task.rate_hz,
        window=WINDOW,
        channels=task.channels,
        accuracy={
            name: float(np.mean(scores.argmax(axis=1) == test.classes[chosen]))
            for name, scores in logits.items()
        },
        training=Training(
            dataset=task.selection.dataset.resolve().name,
            label_by=task.selection.label_by,
            split=task.selection.split_by,
            held_out=task.split.held_out,
            seen=task.split.seen,
            recipe=recipe.name,
            seed=seed,
            device=training_device().type,
            seconds=round(seconds, 1),
            epochs=tuple(history),
        ),
        checksums=checksums(files),
    )
    return card, files


def _calibration(task: Task, recipe: Recipe, rng: np.random.Generator) -> Samples:
    """Training windows under some noise, so that the INT8 grids have room for noisy signals."""
    windows = task.windows(task.split.training).samples
    scaled = unit_range(windows[rng.integers(len(windows), size=CALIBRATION_WINDOWS)])
    levels = CALIBRATION_NOISE * rng.random(len(scaled), np.float32)
    return features(recipe.frontend, paper_noise(scaled, levels, rng))
