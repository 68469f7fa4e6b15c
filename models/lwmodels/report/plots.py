"""The report's figures."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from operator import attrgetter

import numpy as np
from matplotlib.axes import Axes
from matplotlib.colors import TABLEAU_COLORS
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator, NullFormatter, PercentFormatter

from lwagent.inference.card import Epoch
from lwagent.values.signal import Samples
from lwmodels.corpus import Classes
from lwmodels.evaluation import Score

# Blue and orange stay apart for colour-blind readers.
FIRST, SECOND, GUIDE = "#1f66b0", "#e08214", "#55606e"
COLOURS = tuple(str(colour) for colour in TABLEAU_COLORS.values())
# Matplotlib's markers and the letters that look like them. With ten colours they mark 40 classes.
SHAPES = (("o", "●"), ("^", "▲"), ("s", "■"), ("D", "◆"))
# From this ratio of highest to lowest loss, a linear axis hides the late epochs.
LOG_RATIO = 30
# The share of the map that a class's number covers.
NUMBER_SIZE = 0.045
BAR_WIDTH = 0.4


@dataclass(frozen=True)
class Mark:
    colour: str
    marker: str
    letter: str


def mark_of(index: int) -> Mark:
    shape, colour = divmod(index, len(COLOURS))
    return Mark(COLOURS[colour], *SHAPES[shape % len(SHAPES)])


def draw_noise(figure: Figure, levels: Mapping[float, Score], kinds: Mapping[str, Score]) -> None:
    curve, bars = figure.subplots(1, 2, width_ratios=(3, 2))
    for name, colour, side, read in (
        ("per window", FIRST, -1, attrgetter("accuracy")),
        ("over one second", SECOND, 1, attrgetter("verdict_accuracy")),
    ):
        shares = [read(score) for score in levels.values()]
        if None in shares:
            continue
        curve.plot(list(levels), shares, "o-", color=colour, label=name, clip_on=False)
        places = np.arange(len(kinds)) + side * BAR_WIDTH / 2
        bars.bar(places, [read(score) for score in kinds.values()], BAR_WIDTH, color=colour)
    curve.set(xlabel="Level of the paper's noise", ylabel="Accuracy")
    bars.set_xticks(range(len(kinds)), list(kinds))
    bars.set_xlabel("Other noise, as strong as the signal")
    bars.grid(False, axis="x")
    for axes in curve, bars:
        _show_shares(axes)
    figure.legend(loc="outside upper center", ncols=2)


def draw_learning(figure: Figure, epochs: Sequence[Epoch], kept: int) -> None:
    """`kept` counts from 1."""
    loss, accuracy = figure.subplots(1, 2)
    numbers = range(1, len(epochs) + 1)
    losses = np.array([(epoch.loss, epoch.validation_loss) for epoch in epochs])
    shares = np.array([(epoch.accuracy, epoch.validation_accuracy) for epoch in epochs])
    for axes, name, pairs in (loss, "Loss", losses), (accuracy, "Accuracy", shares):
        axes.plot(numbers, pairs[:, 0], ".-", color=FIRST, label="training", clip_on=False)
        axes.plot(numbers, pairs[:, 1], ".-", color=SECOND, label="validation", clip_on=False)
        axes.axvline(kept, color=GUIDE, linestyle="--", linewidth=1, label=f"kept: epoch {kept}")
        axes.set(xlabel="Epoch", ylabel=name, xlim=(0.5, len(epochs) + 0.5))
        axes.xaxis.set_major_locator(MaxNLocator(integer=True, min_n_ticks=1))
    if 0 < LOG_RATIO * losses.min() < losses.max():
        loss.set_yscale("log")
        # The default labels are formulas, which these figures would print as they are typed.
        loss.yaxis.set_major_formatter("{x:g}")
        loss.yaxis.set_minor_formatter(NullFormatter())
    else:
        loss.set_ylim(bottom=0)
    _show_shares(accuracy)
    figure.legend(*loss.get_legend_handles_labels(), loc="outside upper center", ncols=3)


def draw_map(figure: Figure, points: Samples, classes: Classes) -> None:
    axes = figure.subplots()
    axes.set(xticks=[], yticks=[])
    axes.spines[:].set(visible=True, color="#d5dae1")
    axes.margins(0.07)
    taken = np.empty((0, 2))
    room = NUMBER_SIZE * np.ptp(points, axis=0)
    for index in np.unique(classes):
        mark, own = mark_of(index), points[classes == index]
        axes.plot(*own.T, mark.marker, color=mark.colour, markersize=5, alpha=0.75, mew=0)
        # The number goes by the most central point that no other number covers.
        covered = (np.abs(own[:, None] - taken) < room).all(axis=2).any(axis=1)
        remoteness = np.linalg.norm(own - np.median(own, axis=0), axis=1)
        x, y = own[np.lexsort((remoteness, covered))[0]]
        taken = np.vstack([taken, (x, y)])
        box = {"boxstyle": "round,pad=0.2", "fc": "white", "ec": mark.colour}
        axes.annotate(str(index + 1), (x, y), (8, 8), textcoords="offset points", bbox=box)


def _show_shares(axes: Axes) -> None:
    axes.set_ylim(0, 1)
    axes.yaxis.set_major_formatter(PercentFormatter(1))
