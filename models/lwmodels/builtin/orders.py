"""The built-in diagnosis: an LWConvFormer on the `orders` front end.

python -m lwmodels.builtin.orders FOLDER
"""

import json
import sys
from collections.abc import Iterable
from concurrent.futures import ProcessPoolExecutor
from dataclasses import replace
from functools import partial
from pathlib import Path

import numpy as np
import torch
from numpy.typing import NDArray

from lwagent.diagnosis.orders import LABELS
from lwagent.diagnosis.survey import HARMONICS
from lwagent.inference.card import CARD, CPU_GRAPH
from lwagent.values.signal import Samples
from lwmodels.builtin.examples import examples
from lwmodels.export.checks import checked_logits
from lwmodels.export.graphs import int8_graphs
from lwmodels.fitting import logits_of
from lwmodels.networks.lwconvformer import LWConvFormer
from lwmodels.networks.stems import OrdersStem
from lwmodels.recipes import DEFAULT
from lwmodels.stepping import Stepper

Examples = tuple[NDArray[np.float16], NDArray[np.int64]]

SEED, WIDTH = 0, 24
MACHINES, HELD_OUT_MACHINES = 8000, 250
CALIBRATION_EXAMPLES = 768
RECIPE = replace(DEFAULT, epochs=6, dropout=0.1)
# Real spectra differ from simulated ones in ways unknown, so no one feature may matter much.
JITTER = 0.1


def simulate(numbers: Iterable[int]) -> Examples:
    with ProcessPoolExecutor() as pool:
        made = pool.map(partial(examples, SEED), numbers, chunksize=20)
        features, classes = zip(*((rows.astype(np.float16), of) for rows, of in made), strict=True)
    return np.concatenate(features), np.concatenate(classes)


def untrained(rows: int, columns: int) -> LWConvFormer:
    stem = OrdersStem(rows // HARMONICS, HARMONICS, columns, WIDTH)
    return LWConvFormer(stem, WIDTH, len(LABELS), RECIPE.dropout)


def train(features: NDArray[np.float16], classes: NDArray[np.int64]) -> LWConvFormer:
    torch.manual_seed(SEED)
    _, rows, columns = features.shape
    network = untrained(rows, columns)
    step = Stepper(network, RECIPE, torch.device("cpu"))
    inputs, answers = torch.from_numpy(features), torch.from_numpy(classes)
    spread = JITTER * inputs[:CALIBRATION_EXAMPLES].float().std(dim=(0, 1))
    order = torch.cat([torch.randperm(len(classes)) for _ in range(RECIPE.epochs)])
    batches = torch.split(order, RECIPE.batch)
    for number, batch in enumerate(batches):
        noisy = inputs[batch].float() + spread * torch.randn(len(batch), rows, columns)
        step(noisy, answers[batch], RECIPE.rate_at((number + 0.5) / len(batches)))
    return network.eval()


def write(out: Path, network: LWConvFormer, training: Examples, held_out: Examples) -> None:
    calibration: Samples = training[0][:CALIBRATION_EXAMPLES].astype(np.float32)
    graph = int8_graphs(network, calibration)[CPU_GRAPH]
    features, classes = held_out[0].astype(np.float32), held_out[1]
    logits = checked_logits({CPU_GRAPH: graph}, features, logits_of(network, features), classes)
    answers = logits[CPU_GRAPH].argmax(axis=1)
    card = {
        "network": "lwconvformer",
        "frontend": "orders",
        "labels": LABELS,
        "parameters": sum(weights.numel() for weights in network.parameters()),
        "simulated_examples": len(training[1]),
        "recall_on_other_simulated_machines": {
            label: round(float(np.mean(answers[classes == number] == number)), 3)
            for number, label in enumerate(LABELS)
        },
    }
    out.mkdir(parents=True, exist_ok=True)
    (out / CPU_GRAPH).write_bytes(graph)
    (out / CARD).write_text(json.dumps(card, indent=1) + "\n")


def main(out: Path) -> None:
    training = simulate(range(HELD_OUT_MACHINES, HELD_OUT_MACHINES + MACHINES))
    held_out = simulate(range(HELD_OUT_MACHINES))
    torch.set_num_threads(1)
    write(out, train(*training), training, held_out)


if __name__ == "__main__":
    main(Path(sys.argv[1]))
