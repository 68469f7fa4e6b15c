"""The features that an epoch trains on: of fixed windows as in the papers, or of fresh ones."""

from collections.abc import Iterator, Sequence
from typing import Protocol

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from numpy.random import Generator

from lwagent.inference.frontends import features, unit_range
from lwagent.values.signal import Samples
from lwmodels.augmentation import remounted, stretch_lengths, swap_spectra
from lwmodels.corpus import Classes, Signal, Windows
from lwmodels.noise import paper_noise
from lwmodels.recipes import Recipe

Batch = tuple[Samples, Classes]

# These windows change speed, mounting and gain, under light noise. The rest stay as recorded,
# under heavy noise: there, the exact tones are all that is left to go by.
REMOUNTED_SHARE = 0.35
HEAVY_NOISE, LIGHT_NOISE = 0.5, 0.25
HEAVY_NOISE_CHANCE = 0.6
# A class is drawn in proportion to this power of its length: rare ones more often than their
# share, but not so often that they are learned by heart.
CLASS_BALANCE = 0.6


class Batches(Protocol):
    steps: int
    """Batches in an epoch."""

    def epoch(self, rng: Generator) -> Iterator[Batch]: ...


class FixedBatches:
    def __init__(self, windows: Windows, recipe: Recipe) -> None:
        self._scaled, self._classes = unit_range(windows.samples), windows.classes
        self._frontend = recipe.frontend
        self._size = min(recipe.batch, len(self._classes))
        self.steps = len(self._classes) // self._size

    def epoch(self, rng: Generator) -> Iterator[Batch]:
        order = rng.permutation(len(self._classes))[: self.steps * self._size]
        for chosen in order.reshape(self.steps, self._size):
            yield features(self._frontend, self._scaled[chosen]), self._classes[chosen]


class AugmentedBatches:
    def __init__(
        self, signals: Sequence[Signal], labels: Sequence[str], window: int, recipe: Recipe
    ) -> None:
        self.steps, self._window, self._recipe = recipe.steps, window, recipe
        self._stretches = stretch_lengths(window)
        self._joined = np.concatenate([signal.samples for signal in signals], axis=1)
        self._frames = np.array([signal.samples.shape[1] for signal in signals])
        self._starts = self._frames.cumsum() - self._frames
        self._classes = np.array([labels.index(signal.label) for signal in signals])
        class_frames = np.bincount(self._classes, self._frames)[self._classes]
        usable = self._frames >= self._stretches[-1]
        weights = usable * self._frames * class_frames ** (CLASS_BALANCE - 1)
        self._chances = weights / weights.sum()

    def epoch(self, rng: Generator) -> Iterator[Batch]:
        recipe = self._recipe
        kept = round((1 - REMOUNTED_SHARE) * recipe.batch)
        for _ in range(self.steps):
            plain, plain_classes = self._as_recorded(kept, rng)
            moved, moved_classes = self._remounted(recipe.batch - kept, rng)
            inputs = features(recipe.frontend, np.concatenate([plain, moved]))
            if recipe.swapped_spectra:
                swap_spectra(inputs[kept:], self._window, recipe.swapped_spectra, rng)
            yield inputs, np.concatenate([plain_classes, moved_classes])

    def _as_recorded(self, count: int, rng: Generator) -> Batch:
        windows, classes = self._draw(count, self._window, rng)
        levels = HEAVY_NOISE * rng.random(count, np.float32) ** 0.6
        return paper_noise(unit_range(windows), levels, rng, HEAVY_NOISE_CHANCE), classes

    def _remounted(self, count: int, rng: Generator) -> Batch:
        stretches, classes = self._draw(count, rng.choice(self._stretches), rng)
        levels = LIGHT_NOISE * rng.random(count, np.float32) ** 2
        return paper_noise(
            unit_range(remounted(stretches, self._window, rng)), levels, rng
        ), classes

    def _draw(self, count: int, frames: int, rng: Generator) -> Batch:
        """Stretches from anywhere within single signals."""
        chosen = rng.choice(len(self._frames), count, p=self._chances)
        starts = self._starts[chosen] + rng.integers(self._frames[chosen] - frames + 1)
        stretches = sliding_window_view(self._joined, frames, axis=1).swapaxes(0, 1)[starts]
        return stretches, self._classes[chosen]
