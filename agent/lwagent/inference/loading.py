"""Models loaded on the provider that was asked for, or on the first that can run them all."""

import logging
from collections import Counter
from collections.abc import Sequence
from pathlib import Path

from lwagent.inference.classifier import Classifier
from lwagent.inference.folder import MEND, ModelFolder
from lwagent.inference.sessions import idle_gpu_mend, installed_providers, open_runner
from lwagent.values.choices import Provider
from lwagent.values.errors import InputError

log = logging.getLogger(__name__)


def load_classifiers(
    folders: Sequence[ModelFolder], wanted: Provider, engine_cache: Path | None
) -> tuple[str, dict[str, Classifier]]:
    """The provider that runs them, and each classifier by its key."""
    for provider in installed_providers() if wanted is Provider.AUTO else [wanted]:
        try:
            classifiers = _load(folders, provider, engine_cache)
            break
        except Exception as error:  # ONNX Runtime's errors share no base class.
            said = " ".join(str(error).split()).rstrip(".")
            cause = f"{provider.value} cannot run the model: {said}"
            if provider is Provider.CPU:
                raise InputError(f"{cause}. {MEND}") from None
            if provider is wanted:
                raise InputError(f"{cause}. See docs/jetson.md, or use provider auto.") from None
            log.warning("%s. Trying the next provider.", cause)
    if wanted is Provider.AUTO and provider is Provider.CPU and (mend := idle_gpu_mend()):
        log.warning(
            "This board has a GPU, but the models run on the CPU: %s, as docs/jetson.md tells. "
            "If the CPU will do, set provider to cpu.",
            mend,
        )
    return provider.value, classifiers


def _load(
    folders: Sequence[ModelFolder], provider: Provider, engine_cache: Path | None
) -> dict[str, Classifier]:
    points = Counter(folder.spec.key for folder in folders)
    return {
        key: Classifier(folder.card, open_runner(folder, provider, points[key], engine_cache))
        for key, folder in {folder.spec.key: folder for folder in folders}.items()
    }
