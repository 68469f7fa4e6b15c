"""One network, trained once and scored."""

import tempfile
from dataclasses import dataclass, replace
from pathlib import Path
from statistics import fmean

import numpy as np
import torch

from benchmarks.comparison.contenders import Contender
from benchmarks.comparison.protocols import NEIGHBOUR, Protocol
from lwagent.inference.card import CPU_GRAPH
from lwagent.inference.classifier import Classifier
from lwagent.inference.frontends import features
from lwagent.inference.plain import cpu_session
from lwagent.inference.runners import DirectRunner
from lwagent.recordings.dataset import read_dataset
from lwagent.values.choices import LabelBy
from lwagent.values.verdict import HEALTHY
from lwmodels.corpus import load_signals, windows_of
from lwmodels.evaluation import NOISE_LEVELS, Disturbance, score, with_paper_noise
from lwmodels.fitting import fit, logits_of, training_device
from lwmodels.interference import WAVEFORMS, Waveform, mixed_with
from lwmodels.plans import Plan
from lwmodels.recipes import Recipe
from lwmodels.task import WINDOW, Task, load_task
from lwmodels.training import train_model

# Test sets are small, so each is scored under several draws of the noise.
DRAWS = 3
NEXT_DOOR = "another machine"
OVER_A_SECOND = "over a second"


@dataclass(frozen=True)
class Trial:
    contender: Contender
    protocol: Protocol
    seed: int = 0

    @property
    def key(self) -> str:
        return f"{self.contender.name} | {self.protocol.name} | {self.seed}"

    def run(self, data: Path) -> dict[str, float]:
        """Accuracy under each kind of noise."""
        with tempfile.TemporaryDirectory() as scratch:
            selection = self.protocol.selection(data, Path(scratch))
            task = load_task(selection, self.contender.recipe.shares)
        recipe = self.contender.recipe
        steps = self.contender.budget / recipe.batch
        if recipe.steps:
            recipe = replace(recipe, steps=round(steps / recipe.epochs))
        else:
            recipe = replace(recipe, epochs=max(1, round(steps / task.batches(recipe).steps)))
        waveforms = WAVEFORMS | {NEXT_DOOR: self._neighbour(data, task.rate_hz)}
        disturbances = {f"{level:g}": with_paper_noise(level) for level in NOISE_LEVELS}
        disturbances |= {name: mixed_with(wave, task.rate_hz) for name, wave in waveforms.items()}
        scorer = self._in_torch if self.contender.builder else self._as_shipped
        return scorer(task, recipe, disturbances)

    def _as_shipped(
        self, task: Task, recipe: Recipe, disturbances: dict[str, Disturbance]
    ) -> dict[str, float]:
        plan = Plan(self.contender.kind, self.contender.width, recipe)
        card, files = train_model(task, plan, self.seed)
        classifier = Classifier(card, DirectRunner(cpu_session(files[CPU_GRAPH])))
        test = task.windows(task.split.test)
        scores = {
            name: [score(classifier, test, disturb, draw) for draw in range(DRAWS)]
            for name, disturb in disturbances.items()
        }
        results = {name: fmean(one.accuracy for one in draws) for name, draws in scores.items()}
        verdicts = [one.verdict_accuracy for one in scores[f"{NOISE_LEVELS[-1]:g}"]]
        return results | ({} if None in verdicts else {OVER_A_SECOND: fmean(verdicts)})

    def _in_torch(
        self, task: Task, recipe: Recipe, disturbances: dict[str, Disturbance]
    ) -> dict[str, float]:
        torch.manual_seed(self.seed)
        network = self.contender.build(len(task.channels), WINDOW, len(task.labels))
        fit(network, task.batches(recipe), task.validation(), recipe, self.seed, lambda _: None)
        network.to(training_device())
        test = task.windows(task.split.test)

        def accuracy(disturb: Disturbance, draw: int) -> float:
            inputs = features(recipe.frontend, disturb(test.samples, np.random.default_rng(draw)))
            return float(np.mean(logits_of(network, inputs).argmax(axis=1) == test.classes))

        return {
            name: fmean(accuracy(disturb, draw) for draw in range(DRAWS))
            for name, disturb in disturbances.items()
        }

    def _neighbour(self, data: Path, rate_hz: float) -> Waveform:
        """Another machine, as if it stood on the same frame."""
        entries = read_dataset(data / NEIGHBOUR[self.protocol.dataset])
        sound = [entry for entry in entries if entry.label == HEALTHY]
        signals = load_signals(sound, LabelBy.LABEL, [["0"]] * len(sound), rate_hz)
        windows = windows_of(signals, [HEALTHY], WINDOW, WINDOW).samples
        return lambda shape, _, rng: windows[rng.integers(len(windows), size=shape[:-1]), 0]
