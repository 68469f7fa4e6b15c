"""All the trials."""

from itertools import product
from pathlib import Path

import torch

from benchmarks.comparison.contenders import ABLATIONS, MAIN, OURS, PAPER, PERCEPTRON
from benchmarks.comparison.protocols import BY_TIME, CWRU, UNSEEN
from benchmarks.comparison.trial import Trial
from lwmodels.recipes import DEFAULT

BUDGET = DEFAULT.epochs * DEFAULT.steps * DEFAULT.batch
"""Training windows, the same for every trial: as many as `lwagent train` takes by default."""
SEEDS = range(3)

CONTENDERS = (*MAIN, *ABLATIONS)
TRIALS = (
    *(
        Trial(contender, protocol, seed)
        for contender, protocol, seed in product(MAIN, BY_TIME, SEEDS)
    ),
    *(
        Trial(contender, protocol, seed)
        for contender, protocol, seed in product((OURS, PAPER), UNSEEN, SEEDS)
    ),
    *(Trial(PERCEPTRON, protocol) for protocol in UNSEEN),
    *(Trial(contender, CWRU) for contender in ABLATIONS),
)


def run_trial(key: str, data: Path) -> dict[str, float]:
    """By key, because a trial holds functions that can't be sent to another process."""
    torch.set_num_threads(1)
    return next(trial for trial in TRIALS if trial.key == key).run(data, BUDGET)
