"""Changing the sample rate."""

from collections.abc import Iterable, Iterator

import numpy as np
import soxr

from lwagent.values.signal import Samples


def resample(samples: Samples, from_hz: float, to_hz: float) -> Samples:
    """Channels by frames at another rate, without aliasing and without delay."""
    if from_hz == to_hz:
        return samples
    # The filter sees zeros beyond both ends, so an offset such as gravity would ring there.
    offset = samples.mean(axis=1, keepdims=True)
    resampled: Samples = soxr.resample((samples - offset).T, from_hz, to_hz).T + offset
    return np.ascontiguousarray(resampled)


def resample_pieces(pieces: Iterable[Samples], from_hz: float, to_hz: float) -> Iterator[Samples]:
    """The same for a signal that comes in pieces, without seams. They come out in other sizes."""
    rest = iter(pieces)
    piece: Samples | None = (first := next(rest))
    offset = np.nan_to_num(first.mean(axis=1, keepdims=True), posinf=0, neginf=0)
    stream = soxr.ResampleStream(from_hz, to_hz, len(first))
    while piece is not None:
        frames, piece = np.ascontiguousarray((piece - offset).T), next(rest, None)
        yield stream.resample_chunk(frames, last=piece is None).T + offset
