"""The heavy work that the monitor hands out, and what comes back."""

from dataclasses import dataclass

from lwagent.values.signal import Instant, Samples


@dataclass(frozen=True)
class ModelSpec:
    """What the monitor needs to know of a classifier."""

    key: str
    labels: tuple[str, ...]
    healthy_labels: tuple[str, ...]
    rate_hz: float
    window: int


@dataclass(frozen=True, slots=True)
class Job:
    """A window to classify, already at its model's rate."""

    point: tuple[str, str]
    model: str
    window: Samples
    end: Instant


@dataclass(frozen=True, slots=True)
class Answer:
    job: Job
    probabilities: Samples
    preprocess_s: float
    inference_s: float
    """Both times are those of the whole batch, since each window in it waits that long."""
