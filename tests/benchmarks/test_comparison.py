import numpy as np
import pytest
import torch

from benchmarks.comparison.contenders import PERCEPTRON
from benchmarks.comparison.plan import CONTENDERS, TRIALS
from benchmarks.comparison.protocols import CWRU
from benchmarks.comparison.tables import tables
from benchmarks.comparison.trial import Trial
from lwagent.inference.frontends import features


@pytest.mark.parametrize("contender", CONTENDERS, ids=lambda contender: contender.name)
def test_every_weight_of_each_contender_takes_part(contender):
    network = contender.build(2, 1024, 5)
    scaled = np.random.default_rng(0).random((2, 2, 1024), np.float32)
    logits, _ = network(torch.from_numpy(features(contender.recipe.frontend, scaled)))
    logits.sum().backward()
    assert logits.shape == (2, 5)
    assert all(weights.grad is not None for weights in network.parameters())


def test_a_trial_reaches_its_row_of_the_table(data):
    trial = Trial(PERCEPTRON, CWRU)
    result = trial.run(data)
    assert result["0"] > 0.9 > result["0.4"] > 0.5
    assert f"| {PERCEPTRON.name} | {100 * result['0']:.1f} |" in tables(TRIALS, {trial.key: result})
