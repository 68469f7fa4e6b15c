"""A trained network's graphs: calibrated on training, chosen on validation, scored on the test."""

from dataclasses import dataclass

import numpy as np

from lwagent.inference.card import WEIGHTS
from lwagent.inference.frontends import features, unit_range
from lwagent.values.signal import Samples
from lwmodels.batches import Batch
from lwmodels.export.checks import checked_logits
from lwmodels.export.graphs import float_graphs
from lwmodels.export.rounding import faithful_int8_graphs
from lwmodels.fitting import logits_of
from lwmodels.networks.network import Network
from lwmodels.noise import paper_noise
from lwmodels.recipes import Recipe
from lwmodels.task import Task

CALIBRATION_WINDOWS = 768
CALIBRATION_NOISE = 0.4
# These bound the time and memory of choosing and checking the graphs on a large dataset.
TRIAL_WINDOWS, CHECKED_WINDOWS = 1500, 4000


@dataclass(frozen=True)
class Shipment:
    """Each by file name."""

    graphs: dict[str, bytes]
    exact_shares: dict[str, float]
    accuracy: dict[str, float]


def shipped_graphs(
    network: Network, task: Task, recipe: Recipe, rng: np.random.Generator
) -> Shipment:
    calibration, trials = _calibration(task, recipe, rng), _trials(task, recipe, *rng.spawn(1))
    rounded, exact_shares = faithful_int8_graphs(network, calibration, trials)
    graphs = float_graphs(network, calibration) | rounded
    return Shipment(graphs, exact_shares, _checked_accuracy(network, graphs, task, recipe, rng))


def _calibration(task: Task, recipe: Recipe, rng: np.random.Generator) -> Samples:
    """Training windows under some noise, so that the INT8 grids have room for noisy signals."""
    windows = task.windows(task.split.training).samples
    scaled = unit_range(windows[rng.integers(len(windows), size=CALIBRATION_WINDOWS)])
    levels = CALIBRATION_NOISE * rng.random(len(scaled), np.float32)
    return features(recipe.frontend, paper_noise(scaled, levels, rng))


def _trials(task: Task, recipe: Recipe, rng: np.random.Generator) -> list[Batch]:
    """The validation part, at each level of noise at which the recipe validates."""
    validation = task.validation()
    chosen = rng.permutation(len(validation.classes))[:TRIAL_WINDOWS]
    scaled, classes = unit_range(validation.samples[chosen]), validation.classes[chosen]
    return [
        (features(recipe.frontend, paper_noise(scaled, level, rng)), classes)
        for level in recipe.validation_noise
    ]


def _checked_accuracy(
    network: Network, graphs: dict[str, bytes], task: Task, recipe: Recipe, rng: np.random.Generator
) -> dict[str, float]:
    """Of the weights and of each graph, on the held-out windows."""
    test = task.windows(task.split.test or task.split.validation)
    chosen = rng.permutation(len(test.classes))[:CHECKED_WINDOWS]
    inputs, classes = (
        features(recipe.frontend, unit_range(test.samples[chosen])),
        test.classes[chosen],
    )
    expected = logits_of(network, inputs)
    logits = {WEIGHTS: expected, **checked_logits(graphs, inputs, expected, classes)}
    return {name: float(np.mean(one.argmax(axis=1) == classes)) for name, one in logits.items()}
