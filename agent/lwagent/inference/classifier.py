"""A model, ready to answer."""

import numpy as np

from lwagent.inference.card import CARD, ModelCard
from lwagent.inference.frontends import features, unit_range
from lwagent.inference.plain import softmax
from lwagent.inference.runners import Outputs, Runner
from lwagent.values.signal import Samples


class Classifier:
    def __init__(self, card: ModelCard, runner: Runner) -> None:
        self.card, self._runner = card, runner
        # A build for another GPU fails only when it runs, and a first run is slow.
        shape = 1, len(self.card.channels), self.card.window
        noise = np.random.default_rng(0).standard_normal(shape, np.float32)
        logits, _ = self.run(self.prepare(noise))
        if logits.shape[1] != len(self.card.labels):
            raise RuntimeError(f"its graph has other classes than its {CARD}")
        if not np.isfinite(logits).all():
            raise RuntimeError("its answers are not numbers")

    def prepare(self, windows: Samples) -> Samples:
        return features(self.card.frontend, unit_range(windows))

    def run(self, prepared: Samples) -> Outputs:
        return run_in_batches(self._runner, prepared)

    def probabilities(self, logits: Samples) -> Samples:
        return softmax(logits / self.card.temperature)


def run_in_batches(runner: Runner, prepared: Samples) -> Outputs:
    if len(prepared) <= runner.batch:
        return runner(prepared)
    starts = range(0, len(prepared), runner.batch)
    logits, embeddings = zip(
        *(runner(prepared[at : at + runner.batch]) for at in starts), strict=True
    )
    return np.concatenate(logits), np.concatenate(embeddings)
