"""The forms in which this board can run a model, ready to be timed."""

from collections.abc import Callable
from dataclasses import dataclass, field
from functools import partial

import numpy as np

from lwagent.inference.card import PLAIN_GRAPH
from lwagent.inference.classifier import run_in_batches
from lwagent.inference.folder import ModelFolder
from lwagent.inference.frontends import features
from lwagent.inference.models import Models
from lwagent.inference.plain import cpu_session
from lwagent.inference.runners import DirectRunner
from lwagent.inference.sessions import installed_providers
from lwagent.values.choices import Provider
from lwagent.values.errors import InputError
from lwagent.values.signal import Samples

TUNED, PLAIN = "tuned CPU graph", "plain ONNX export"
PROVIDERS = {TUNED: Provider.CPU, "CUDA, FP16": Provider.CUDA, "TensorRT, INT8": Provider.TENSORRT}
NOT_BUILT = "the installed ONNX Runtime was built without it. See docs/jetson.md."


@dataclass
class Forms:
    prepared: Samples
    calls: dict[str, Callable[[], object]] = field(default_factory=dict)
    """Each takes `prepared` to answers, with any copies to and from a GPU."""
    problems: dict[str, str] = field(default_factory=dict)
    """Why each of the others can't run."""


def forms_of(folder: ModelFolder, batch: int) -> Forms:
    """Each provider is set up as an agent with `batch` points would do it."""
    card = folder.card
    windows = np.random.default_rng(0).random((batch, len(card.channels), card.window), np.float32)
    forms = Forms(features(card.frontend, windows))
    for name, provider in PROVIDERS.items():
        try:
            classifier = Models([folder] * batch, provider).classifiers[folder.spec.key]
        except InputError as error:
            if provider is Provider.CPU:
                raise
            built = provider in installed_providers()
            forms.problems[name] = str(error) if built else NOT_BUILT
        else:
            forms.calls[name] = partial(classifier.run, forms.prepared)
    plain = DirectRunner(cpu_session(folder.files[PLAIN_GRAPH]))
    forms.calls[PLAIN] = partial(run_in_batches, plain, forms.prepared)
    return forms
