"""All the models of an agent, on one provider, answering the monitor's jobs."""

import time
from collections import defaultdict
from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np

from lwagent.values.choices import Provider
from lwagent.values.jobs import Answer, Job

if TYPE_CHECKING:
    from lwagent.inference.classifier import Classifier
    from lwagent.inference.folder import ModelFolder


class Models:
    def __init__(
        self, folders: Sequence["ModelFolder"], provider: Provider, engine_cache: Path | None = None
    ) -> None:
        """`folders` has one entry for each point that uses a model."""
        self.provider: str | None = None
        """The one really in use; None without models."""
        self.classifiers: dict[str, Classifier] = {}
        if folders:
            # Imported here, so that a command without a model starts sooner.
            from lwagent.inference.loading import load_classifiers

            self.provider, self.classifiers = load_classifiers(folders, provider, engine_cache)

    def run(self, jobs: Sequence[Job]) -> list[Answer]:
        """Windows for the same model go through it as one batch."""
        batches: dict[str, list[Job]] = defaultdict(list)
        for job in jobs:
            batches[job.model].append(job)
        answers = []
        for model, batch in batches.items():
            classifier = self.classifiers[model]
            started = time.perf_counter()
            prepared = classifier.prepare(np.stack([job.window for job in batch]))
            ready = time.perf_counter()
            logits, _ = classifier.run(prepared)
            times = ready - started, time.perf_counter() - ready
            votes = zip(batch, classifier.probabilities(logits), strict=True)
            answers += [Answer(*pair, *times) for pair in votes]
        return answers
