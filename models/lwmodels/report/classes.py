"""Which classes the model finds, and which it takes for others. NaN stands for undefined."""

import math
from dataclasses import dataclass

import numpy as np
from sklearn.metrics import confusion_matrix, precision_recall_fscore_support

from lwmodels.corpus import Classes


@dataclass(frozen=True)
class Merit:
    precision: float
    recall: float
    f1: float
    support: int


@dataclass(frozen=True)
class ClassScores:
    confusion: Classes
    """Windows by true class and by answer, for all of the model's classes."""
    merits: list[Merit]
    mean: Merit
    """Each class of the dataset counts once, where it has a value."""


def class_scores(truth: Classes, answers: Classes, count: int) -> ClassScores:
    confusion = confusion_matrix(truth, answers, labels=range(count))
    present = np.unique(truth)
    *shares, support = precision_recall_fscore_support(
        truth, answers, labels=present, zero_division=np.nan
    )
    merits = [Merit(math.nan, math.nan, math.nan, 0)] * count
    for index, *values in zip(present, *shares, support, strict=True):
        merits[index] = Merit(*values)
    precision, recall, f1 = np.ma.masked_invalid(shares).mean(axis=1).filled(np.nan)
    return ClassScores(confusion, merits, Merit(precision, recall, f1, len(truth)))
