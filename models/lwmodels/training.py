"""From a task to a checked model folder."""

import time
from collections.abc import Callable

import numpy as np
import safetensors.torch
import torch

from lwagent.inference.card import REPERTOIRE, WEIGHTS, Epoch, ModelCard, Training
from lwagent.inference.folder import checksum
from lwagent.inference.frontends import features, unit_range
from lwmodels.confidence import best_temperature
from lwmodels.fitting import Progress, fit, logits_of, training_device, validation_set
from lwmodels.inheritance import inherit
from lwmodels.networks.architecture import Architecture
from lwmodels.networks.network import Network
from lwmodels.plans import Plan
from lwmodels.recipes import Recipe
from lwmodels.repertoire import learn_repertoire
from lwmodels.shipping import shipped_graphs
from lwmodels.task import WINDOW, Task
from lwmodels.variation import varied_stretches

VARIED_WINDOWS = 600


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
    shipped = shipped_graphs(network, task, recipe, rng)
    files = {
        WEIGHTS: safetensors.torch.save(network.state_dict()),
        REPERTOIRE: learn_repertoire(task, rng).model_dump_json().encode() + b"\n",
        **shipped.graphs,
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
        accuracy=shipped.accuracy,
        exact_shares=shipped.exact_shares,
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


def _temperature(network: Network, task: Task, recipe: Recipe, rng: np.random.Generator) -> float:
    """From the validation part: as the recipe validates on it, and as on another day."""
    inputs, classes = validation_set(task.validation(), recipe, rng)
    drawn = list(varied_stretches(task.split.validation, WINDOW, 1, VARIED_WINDOWS, rng))
    windows = np.stack([stretch[:, :WINDOW] for _, stretch in drawn])
    inputs = np.concatenate([inputs, features(recipe.frontend, unit_range(windows))])
    classes = np.append(classes, [task.labels.index(signal.label) for signal, _ in drawn])
    return best_temperature(logits_of(network, inputs), classes)
