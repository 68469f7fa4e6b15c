"""From a task to a checked model folder."""

import time
from collections.abc import Callable

import numpy as np
import safetensors.torch
import torch

from lwagent.inference.card import REPERTOIRE, WEIGHTS, Epoch, ModelCard, Training
from lwagent.inference.folder import checksum
from lwagent.inference.frontends import features, unit_range
from lwagent.values.signal import Samples
from lwmodels.batches import Batch
from lwmodels.confidence import best_temperature
from lwmodels.export.checks import checked_logits
from lwmodels.export.graphs import export_graphs
from lwmodels.export.rounding import faithful_int8_graphs
from lwmodels.fitting import Progress, fit, logits_of, training_device, validation_set
from lwmodels.inheritance import inherit
from lwmodels.networks.architecture import Architecture
from lwmodels.networks.network import Network
from lwmodels.noise import paper_noise
from lwmodels.plans import Plan
from lwmodels.recipes import Recipe
from lwmodels.repertoire import learn_repertoire
from lwmodels.task import WINDOW, Task
from lwmodels.variation import varied_stretches

CALIBRATION_WINDOWS = 768
CALIBRATION_NOISE = 0.4
VARIED_WINDOWS = 600
# These bound the time and memory of choosing and checking the graphs on a large dataset.
TRIAL_WINDOWS, CHECKED_WINDOWS = 1500, 4000


def train_model(
    task: Task, plan: Plan, seed: int, tell: Callable[[Progress], None] = lambda _: None
) -> tuple[ModelCard, dict[str, bytes]]:
    """The card, and the other files of the model folder by name."""
    recipe, sizes = plan.recipe, (plan.width, len(task.channels), WINDOW, len(task.labels))
    torch.manual_seed(seed)
    network = Architecture(plan.kind, recipe.frontend, *sizes).build(recipe.dropout)
    if plan.parent:
        inherit(network, plan.parent, task)
    started = time.monotonic()
    history = fit(network, task.batches(recipe), task.validation(), recipe, seed, tell)
    training = _record(task, plan, seed, history, time.monotonic() - started)

    rng = np.random.default_rng(seed)
    calibration = _calibration(task, recipe, rng)
    rounded, exact_shares = faithful_int8_graphs(network, calibration, _trials(task, recipe, seed))
    graphs = export_graphs(network, calibration) | rounded
    accuracy = _checked_accuracy(network, graphs, task, recipe, rng)
    files = {
        WEIGHTS: safetensors.torch.save(network.state_dict()),
        REPERTOIRE: learn_repertoire(task, rng).model_dump_json().encode() + b"\n",
        **graphs,
    }
    card = ModelCard(
        network=plan.kind,
        width=plan.width,
        frontend=recipe.frontend,
        labels=task.labels,
        healthy_labels=task.healthy_labels,
        rate_hz=task.rate_hz,
        window=WINDOW,
        channels=task.channels,
        accuracy=accuracy,
        exact_shares=exact_shares,
        temperature=_temperature(network, task, recipe, rng),
        training=training,
        checksums={name: checksum(content) for name, content in files.items()},
    )
    return card, files


def _record(task: Task, plan: Plan, seed: int, history: list[Epoch], seconds: float) -> Training:
    """What a parent met, its child has met too."""
    seen, marks = dict(task.split.seen), task.split.marks()
    if plan.parent:
        before = plan.parent.card.training
        seen |= {key: max(share, seen.get(key, 0)) for key, share in before.seen.items()}
        marks |= set(before.marks.split())
    return Training(
        dataset=task.selection.dataset.resolve().name,
        label_by=task.selection.label_by,
        split=task.split.by,
        held_out=task.split.held_out,
        seen=seen,
        marks=" ".join(sorted(marks)),
        refit=not task.split.test,
        parent=plan.parent.path.resolve().name if plan.parent else None,
        cautions=task.cautions,
        recipe=plan.recipe.name,
        seed=seed,
        device=training_device().type,
        seconds=round(seconds, 1),
        epochs=tuple(history),
    )


def _trials(task: Task, recipe: Recipe, seed: int) -> list[Batch]:
    """The validation part, at each level of noise at which the recipe validates."""
    validation, rng = task.validation(), np.random.default_rng(seed)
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


def _temperature(network: Network, task: Task, recipe: Recipe, rng: np.random.Generator) -> float:
    """From the validation part: as the recipe validates on it, and as on another day."""
    inputs, classes = validation_set(task.validation(), recipe, rng)
    drawn = list(varied_stretches(task.split.validation, WINDOW, 1, VARIED_WINDOWS, rng))
    windows = np.stack([stretch[:, :WINDOW] for _, stretch in drawn])
    inputs = np.concatenate([inputs, features(recipe.frontend, unit_range(windows))])
    classes = np.append(classes, [task.labels.index(signal.label) for signal, _ in drawn])
    return best_temperature(logits_of(network, inputs), classes)


def _calibration(task: Task, recipe: Recipe, rng: np.random.Generator) -> Samples:
    """Training windows under some noise, so that the INT8 grids have room for noisy signals."""
    windows = task.windows(task.split.training).samples
    scaled = unit_range(windows[rng.integers(len(windows), size=CALIBRATION_WINDOWS)])
    levels = CALIBRATION_NOISE * rng.random(len(scaled), np.float32)
    return features(recipe.frontend, paper_noise(scaled, levels, rng))
