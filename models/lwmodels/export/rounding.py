"""How much of a network its INT8 graphs may round, as decided on the validation part."""

from collections.abc import Sequence

import numpy as np

from lwagent.inference.plain import softmax
from lwagent.values.signal import Samples
from lwmodels.batches import Batch
from lwmodels.corpus import Classes
from lwmodels.export.checks import TOLERANCES, graph_logits, moved_share
from lwmodels.export.graphs import INT8_GRAPHS, calibrated_ranges, rewrite
from lwmodels.fitting import logits_of
from lwmodels.networks.network import Network

# The first layers suffer most from rounding, as no norm has yet evened out their input.
EXACT_SHARES = (0, 1 / 8, 1 / 4, 1 / 2, 1)
# Less than another seed makes of the accuracy.
NOTICEABLE = 0.003
# Windows on the border between two classes tip either way, so few of them prove nothing.
DEVIATIONS = 2


def faithful_int8_graphs(
    network: Network, calibration: Samples, validation: Sequence[Batch]
) -> tuple[dict[str, bytes], dict[str, float]]:
    """By file name: each graph, and the share of its layers that had to stay in floating point.

    It must do as well as the network on each batch of `validation`.
    """
    shape, ranges = calibration.shape[1:], calibrated_ranges(network, calibration)
    trials = [(inputs, logits_of(network, inputs), classes) for inputs, classes in validation]
    graphs, shares = {}, {}
    for name, kind in INT8_GRAPHS.items():
        for share in EXACT_SHARES:
            graphs[name] = rewrite(network, kind(ranges, share), shape).SerializeToString()
            shares[name] = share
            if all(
                does_as_well(
                    graph_logits(graphs[name], inputs), expected, classes, TOLERANCES[name]
                )
                for inputs, expected, classes in trials
            ):
                break
    return graphs, shares


def does_as_well(logits: Samples, expected: Samples, classes: Classes, tolerance: float) -> bool:
    """By the probability of the true class, which few windows measure well, and by the accuracy."""
    lost = (softmax(expected) - softmax(logits))[np.arange(len(classes)), classes].mean()
    tipped = (expected.argmax(axis=1) == classes).astype(int) - (logits.argmax(axis=1) == classes)
    by_chance = DEVIATIONS * np.sqrt(np.count_nonzero(tipped))
    return bool(
        lost <= NOTICEABLE
        and tipped.sum() <= max(NOTICEABLE * len(classes), by_chance)
        and moved_share(logits, expected) <= tolerance
    )
