"""Holding each exported graph against the network that it came from."""

from collections.abc import Mapping

import numpy as np

from lwagent.inference.card import CPU_GRAPH, CUDA_GRAPH, PLAIN_GRAPH, TENSORRT_GRAPH
from lwagent.inference.classifier import run_in_batches
from lwagent.inference.plain import cpu_session, softmax
from lwagent.inference.runners import DirectRunner
from lwagent.values.errors import InputError
from lwagent.values.signal import Samples
from lwmodels.corpus import Classes

# The share of probability that a graph may move between classes, on average over the windows.
TOLERANCES = {PLAIN_GRAPH: 1e-4, CUDA_GRAPH: 0.005, CPU_GRAPH: 0.03, TENSORRT_GRAPH: 0.03}
# On windows unlike its training a network wavers, and the same rounding moves more. So each
# tolerance grows by this many times the network's own error rate. A broken graph moves far more.
WAVERING = 4


def checked_logits(
    graphs: Mapping[str, bytes], held_out: Samples, expected: Samples, classes: Classes
) -> dict[str, Samples]:
    """Each graph's logits, all run on the CPU. Refuses a graph that disagrees with `expected`."""
    logits = {}
    slack = 1 + WAVERING * np.mean(expected.argmax(axis=1) != classes)
    for name, graph in graphs.items():
        logits[name] = graph_logits(graph, held_out)
        moved = moved_share(logits[name], expected)
        if not moved <= (limit := slack * TOLERANCES[name]):
            raise InputError(
                f"{name} disagrees with the trained network on the held-out windows: it moves "
                f"{moved:.2%} of the probability, and the limit is {limit:.2%}. "
                "No model was written. Train for more --epochs, or with another --seed."
            )
    return logits


def graph_logits(graph: bytes, inputs: Samples) -> Samples:
    return run_in_batches(DirectRunner(cpu_session(graph)), inputs)[0]


def moved_share(logits: Samples, expected: Samples) -> float:
    return float(np.abs(softmax(logits) - softmax(expected)).sum(axis=1).mean() / 2)
