"""The training loop."""

import copy
import math
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
import torch
from torch import nn

from lwagent.heap import LARGEST_REUSED, reuse_blocks_up_to
from lwagent.inference.card import Epoch
from lwagent.inference.frontends import features, unit_range
from lwagent.values.errors import InputError
from lwagent.values.signal import Samples
from lwmodels.batches import Batch, Batches
from lwmodels.corpus import Windows, balanced_sample
from lwmodels.noise import paper_noise
from lwmodels.recipes import Recipe
from lwmodels.stepping import Stepper, loss_and_accuracy

INFERENCE_BATCH = 128
# Enough to rank epochs, without validation taking longer than training.
VALIDATION_WINDOWS = 600


@dataclass(frozen=True)
class Progress:
    done: float
    """The share of all steps."""
    finished: Epoch | None = None
    """The epoch that this step ended."""


def training_device() -> torch.device:
    return torch.device("cuda" if torch.cuda.is_available() else "cpu")


def tune_process() -> None:
    """Settings that hold for the whole process, and so are its owner's to ask for."""
    # torch's threads wait for each other, so one that shares its core slows all severalfold.
    torch.set_num_threads(max(1, torch.get_num_threads() - 1))
    reuse_blocks_up_to(LARGEST_REUSED)


def fit(
    network: nn.Module,
    batches: Batches,
    validation: Windows,
    recipe: Recipe,
    seed: int,
    tell: Callable[[Progress], None],
) -> list[Epoch]:
    """Leaves the network on the CPU, with the weights that had the lowest validation loss."""
    rng, device = np.random.default_rng(seed), training_device()
    checks, truth = validation_set(validation, recipe, rng)
    answers = torch.from_numpy(truth)
    step = Stepper(network.to(device), recipe, device)
    history: list[Epoch] = []
    best, best_loss = None, math.inf
    for epoch in range(recipe.epochs):
        step.totals.zero_()
        for number, (inputs, classes) in enumerate(batches.epoch(rng)):
            done = (epoch + (number + 0.5) / batches.steps) / recipe.epochs
            step(torch.from_numpy(inputs), torch.from_numpy(classes), recipe.rate_at(done))
            tell(Progress(done))
        loss, accuracy = (step.totals / batches.steps).tolist()
        checked = loss_and_accuracy(torch.from_numpy(logits_of(network, checks)), answers).tolist()
        if not math.isfinite(loss + checked[0]):
            raise InputError(f"Training diverged in epoch {epoch + 1}. Try another --seed.")
        history.append(
            Epoch(
                loss=loss,
                accuracy=accuracy,
                validation_loss=checked[0],
                validation_accuracy=checked[1],
            )
        )
        if checked[0] < best_loss:
            best, best_loss = copy.deepcopy(network.state_dict()), checked[0]
        tell(Progress((epoch + 1) / recipe.epochs, history[-1]))
    assert best
    network.load_state_dict(best)
    network.cpu()
    return history


@torch.no_grad()
def logits_of(network: nn.Module, inputs: Samples) -> Samples:
    device = next(network.eval().parameters()).device
    batches = torch.split(torch.from_numpy(inputs), INFERENCE_BATCH)
    return torch.cat([network(batch.to(device))[0] for batch in batches]).cpu().numpy()


def validation_set(windows: Windows, recipe: Recipe, rng: np.random.Generator) -> Batch:
    """A rare class has a say too."""
    chosen = balanced_sample(windows.classes, VALIDATION_WINDOWS, rng)
    scaled = unit_range(windows.samples[chosen])
    noisy = np.concatenate([paper_noise(scaled, level, rng) for level in recipe.validation_noise])
    classes = np.tile(windows.classes[chosen], len(recipe.validation_noise))
    return features(recipe.frontend, noisy), classes
