"""All the trials."""

from itertools import product
from pathlib import Path

import torch

from benchmarks.comparison.contenders import (
    ABLATIONS,
    FULL,
    MAIN,
    MSCNN_OURS,
    MSCNN_PAPER,
    OURS,
    PAPER,
    PERCEPTRON,
)
from benchmarks.comparison.protocols import BY_TIME, CWRU, GEARS, UNSEEN
from benchmarks.comparison.trial import Trial
from lwmodels.fitting import tune_process

SEEDS = range(3)
CONTENDERS = (*MAIN, *ABLATIONS)
# MSCNN-LCA was made for gearboxes; on cwru it is the reference for its ablations.
_GRIDS = (
    ((FULL,), (*BY_TIME, UNSEEN[0]), SEEDS),
    ((FULL,), UNSEEN[1:], [0]),
    ((OURS, PAPER), BY_TIME, SEEDS),
    ((MSCNN_OURS, MSCNN_PAPER), GEARS, SEEDS),
    ((PAPER, PERCEPTRON), UNSEEN, [0]),
    ((MSCNN_OURS, *ABLATIONS), (CWRU,), [0]),
)
TRIALS = tuple(Trial(*choice) for grid in _GRIDS for choice in product(*grid))


def run_trial(key: str, data: Path) -> dict[str, float]:
    """By key, because a trial holds functions that can't be sent to another process."""
    tune_process()
    torch.set_num_threads(1)
    return next(trial for trial in TRIALS if trial.key == key).run(data)
