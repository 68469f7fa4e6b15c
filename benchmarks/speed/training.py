"""Windows a second in training, beside a straightforward PyTorch loop.

That loop has the same network, batch size and front end, in float32. A DataLoader prepares
its windows one by one, and AdamW has its defaults. It is spared the change of speed, the swap of
spectra and the clipping of gradients. Both have the memory settings of `tune_process`.
"""

import subprocess
import sys
import tempfile
import timeit
from collections.abc import Iterator
from dataclasses import replace
from functools import partial
from unittest.mock import patch

import numpy as np
import torch
from torch.nn import functional
from torch.utils.data import DataLoader, Dataset, RandomSampler

from benchmarks.speed.contest import OURS, seconds
from benchmarks.speed.inputs import CHANNELS, WINDOW, write_dataset
from benchmarks.speed.rows import Options, Row
from lwagent.inference.frontends import features, unit_range
from lwagent.values.choices import NetworkKind, RecipeName
from lwagent.values.signal import Samples
from lwmodels.augmentation import remounted
from lwmodels.batches import HEAVY_NOISE, LIGHT_NOISE, REMOUNTED_SHARE
from lwmodels.corpus import Windows
from lwmodels.fitting import fit, tune_process
from lwmodels.networks.architecture import Architecture
from lwmodels.networks.network import Network
from lwmodels.noise import paper_noise
from lwmodels.plans import PAPERS_WIDTH
from lwmodels.recipes import DEFAULT, Recipe, recipe_for
from lwmodels.task import Selection, Task, load_task

# The network, its recipe, and the seconds of each label.
USUAL = NetworkKind.LWCONVFORMER, RecipeName.DEFAULT, 10
CASES = (
    (NetworkKind.LWCONVFORMER, RecipeName.DEFAULT, 1),
    USUAL,
    (NetworkKind.LWCONVFORMER, RecipeName.DEFAULT, 100),
    (NetworkKind.LWCONVFORMER, RecipeName.PAPER, 10),
    (NetworkKind.MSCNN_LCA, RecipeName.PAPER, 1),
)
STEPS = 12
PLAIN_LOOP = "Plain PyTorch loop"


class OneByOne(Dataset):
    def __init__(self, windows: Windows, recipe: Recipe) -> None:
        self._windows, self._recipe, self._rng = windows, recipe, np.random.default_rng(0)

    def __len__(self) -> int:
        return len(self._windows.classes)

    def __getitem__(self, at: int) -> tuple[Samples, int]:
        window, rng = self._windows.samples[at : at + 1], self._rng
        if not self._recipe.steps:
            scaled = unit_range(window)
        elif rng.random() < REMOUNTED_SHARE:
            moved = unit_range(remounted(window, WINDOW, rng))
            scaled = paper_noise(moved, LIGHT_NOISE * rng.random(), rng)
        else:
            scaled = paper_noise(unit_range(window), HEAVY_NOISE * rng.random(), rng)
        return features(self._recipe.frontend, scaled)[0], self._windows.classes[at]


def rows(options: Options) -> Iterator[Row]:
    tune_process()
    torch.set_num_threads(1)
    for case in CASES[:1] if options.quick else CASES:
        yield _row(options, *case)
    if not options.quick:
        with patch.object(torch.cpu, "get_capabilities", dict):
            row = _row(options, *USUAL)
        yield replace(row, feature=f"{row.feature}, as on a CPU without bfloat16")
        yield _whole_command(options, row)


def _row(options: Options, kind: NetworkKind, name: RecipeName, length: int) -> Row:
    recipe = recipe_for(name, kind, None)
    recipe = replace(recipe, epochs=1, steps=recipe.steps and (1 if options.quick else STEPS))
    task = load_task(Selection(write_dataset(options.scratch, length)), recipe.shares)
    count, times = _timed(options, task, kind, recipe)
    return Row(
        f"Training `{kind.value}`, `{recipe.frontend.value}`, {name.value} recipe",
        f"{len(task.labels)} files of {length} s",
        count / times[OURS],
        PLAIN_LOOP,
        count / times[PLAIN_LOOP],
        unit="windows/s",
        more_is_better=True,
    )


def _whole_command(options: Options, loops: Row) -> Row:
    """On the dataset of `loops`, with the start, validation, export and all checks."""
    command = sys.executable, "-m", "lwagent", "train", options.scratch, "--out"
    with tempfile.TemporaryDirectory() as out:
        run = partial(subprocess.run, [*command, out], capture_output=True, check=True)
        taken = timeit.timeit(run, number=1)
    plain = DEFAULT.epochs * DEFAULT.steps * DEFAULT.batch / loops.its_figure
    return Row("`train`", loops.input, taken, "The plain loop alone, at its rate above", plain)


def _timed(
    options: Options, task: Task, kind: NetworkKind, recipe: Recipe
) -> tuple[int, dict[str, float]]:
    """How many windows an epoch has, and each loop's time for them."""
    design = Architecture(kind, recipe.frontend, PAPERS_WIDTH, CHANNELS, WINDOW, len(task.labels))
    batches, windows = task.batches(recipe), task.windows(task.split.training)
    count = batches.steps * recipe.batch
    one_window = Windows(windows.samples[:1], windows.classes[:1], windows.origins[:1])
    dataset = OneByOne(windows, recipe)
    loader = DataLoader(dataset, recipe.batch, sampler=RandomSampler(dataset, num_samples=count))
    ours, theirs = (design.build(recipe.dropout) for _ in range(2))
    loops = {
        OURS: partial(fit, ours, batches, one_window, recipe, 0, lambda _: None),
        PLAIN_LOOP: partial(_plain_loop, theirs, loader),
    }
    return count, seconds(options, loops)


def _plain_loop(network: Network, loader: DataLoader) -> None:
    optimizer = torch.optim.AdamW(network.parameters())
    for inputs, classes in loader:
        optimizer.zero_grad()
        functional.cross_entropy(network(inputs)[0], classes).backward()
        optimizer.step()
