"""What a network costs on one CPU core, for one channel and ten classes."""

import time
from functools import partial

import numpy as np
import torch
from torch.utils.flop_counter import FlopCounterMode

from benchmarks.comparison.contenders import Contender
from lwagent.inference.card import CPU_GRAPH, PLAIN_GRAPH
from lwagent.inference.frontends import features
from lwagent.inference.plain import cpu_session
from lwagent.inference.runners import DirectRunner
from lwagent.speed.race import race
from lwmodels.export.graphs import int8_graphs, plain_export
from lwmodels.stepping import Stepper
from lwmodels.task import WINDOW

CLASSES = 10
TIMED_STEPS = 10


def multiply_accumulates(network: torch.nn.Module, example: torch.Tensor) -> int:
    # The counter can't see inside oneDNN's LSTM.
    with (
        torch.backends.mkldnn.flags(enabled=False, allow_tf32=None),
        FlopCounterMode(display=False) as counter,
    ):
        network.eval()(example)
    return counter.get_total_flops() // 2


def measure_costs(contender: Contender) -> dict[str, float]:
    recipe, network = contender.recipe, contender.build(1, WINDOW, CLASSES)
    scaled = np.random.default_rng(0).random((recipe.batch, 1, WINDOW), np.float32)
    classes = torch.arange(recipe.batch) % CLASSES
    step, seconds = Stepper(network, recipe, torch.device("cpu")), []
    for _ in range(TIMED_STEPS):
        started = time.perf_counter()
        inputs = features(recipe.frontend, scaled)
        step(torch.from_numpy(inputs), classes, recipe.learning_rate)
        seconds.append(time.perf_counter() - started)

    network.eval()
    graphs = {PLAIN_GRAPH: plain_export(network, inputs[:2]).SerializeToString()}
    if not contender.builder:
        graphs[CPU_GRAPH] = int8_graphs(network, inputs)[CPU_GRAPH]
    return {
        "parameters": sum(weights.numel() for weights in network.parameters()),
        "macs": multiply_accumulates(network, torch.from_numpy(inputs[:1])),
        "training_s_a_window": float(np.median(seconds)) / recipe.batch,
        **race(
            {
                name: partial(DirectRunner(cpu_session(graph)), inputs[:1])
                for name, graph in graphs.items()
            }
        ),
    }
