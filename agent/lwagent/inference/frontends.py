"""From windows of samples to a network's input. Training and the daemon both come through here."""

import numpy as np

from lwagent.dsp.spectra import power_spectrum, spectrogram
from lwagent.values.choices import FrontEnd
from lwagent.values.signal import Samples

IMFS = 7
ROW_BINS = 32
"""The `spectra` front end gives rows of this many bins: first the spectrum's, then the frames."""
# Lines in noise are best weighed by their power. Above this they are compressed, so that one
# strong tone neither drowns the rest nor overflows FP16.
KNEE = np.float32(16)


def spectrum_rows(window: int) -> int:
    """How many rows of the `spectra` front end hold the spectrum."""
    return window // 2 // ROW_BINS


def unit_range(windows: Samples) -> Samples:
    """Each channel of each window scaled to 0..1, so that neither gain nor unit matters."""
    lowest = windows.min(axis=-1, keepdims=True)
    span = windows.max(axis=-1, keepdims=True) - lowest
    scaled: Samples = (windows - lowest) / np.maximum(span, np.finfo(np.float32).tiny)
    return scaled


def features(frontend: FrontEnd, scaled: Samples) -> Samples:
    """`scaled` is windows by channels by frames, as `unit_range` gives them."""
    match frontend:
        case FrontEnd.POOLING:
            # The pooling itself is the network's first layer.
            return np.ascontiguousarray(scaled)
        case FrontEnd.SPECTRA:
            return _spectra(scaled)
        case FrontEnd.EMD:
            return _modes(scaled)


def _spectra(scaled: Samples) -> Samples:
    """Windows by rows by the bins of all channels.

    The spectrum finds tones and resonances deep in noise, and the spectrogram the impacts' rhythm.
    """
    # Four times a 0..1 window has a power near 1 in each bin, where log1p starts to compress.
    centred = 4 * (scaled - scaled.mean(axis=-1, keepdims=True))
    power = KNEE * np.log1p(power_spectrum(centred) / KNEE)
    bands = power.reshape(*scaled.shape[:2], -1, ROW_BINS)
    frames = np.log1p(spectrogram(centred, 2 * ROW_BINS))
    rows = np.concatenate([bands, frames], axis=2).swapaxes(1, 2)
    return rows.reshape(*rows.shape[:2], -1)


def _modes(scaled: Samples) -> Samples:
    """Windows by the IMFs of all channels by frames."""
    # Imported here because numba takes a third of a second and 100 MB.
    from lwagent.dsp.emd import emd_rows

    modes = np.ascontiguousarray(emd_rows(scaled, IMFS)[:, :, :IMFS])
    return modes.reshape(len(scaled), -1, scaled.shape[-1])
