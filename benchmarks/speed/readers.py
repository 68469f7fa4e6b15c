"""Each format, from its path to rows of float32, beside its library's plain call for the same.

Each way of reading imports what it needs itself, so that it can also run as a process of its own.
"""

import inspect
import os
import subprocess
import sys
import time
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path
from typing import Any

import h5py
import numpy as np
import pyuff
import scipy.io
import soundfile
from nptdms import ChannelObject, TdmsWriter

from benchmarks.speed.contest import contest, sizes
from benchmarks.speed.inputs import CHANNELS, RATE_HZ, simulated, write_wav
from benchmarks.speed.rows import Options, Row
from lwagent.values.signal import Samples

USUAL_S = 10
NAMES = ("DE", "FE")
LVM_HEADER = (
    "LabVIEW Measurement\t\nSeparator\tTab\nX_Columns\tNo\n***End_of_Header***\t\n"
    f"Delta_X\t{1 / RATE_HZ}\t{1 / RATE_HZ}\t\n***End_of_Header***\t\nX_Value\tDE\tFE\tComment\n"
)


def _write_flac(path: Path, samples: Samples) -> None:
    soundfile.write(path, samples.T / abs(samples).max(), RATE_HZ, "PCM_24")


def _write_hdf5(path: Path, samples: Samples) -> None:
    with h5py.File(path, "w", userblock_size=512) as file:
        file.update(zip(NAMES, samples.astype(float), strict=True))


def _read_hdf5(path: Path) -> list[Any]:
    import h5py

    with h5py.File(path) as file:
        return [file[name][()] for name in NAMES]


def _write_mat(path: Path, samples: Samples) -> None:
    scipy.io.savemat(path, dict(zip(NAMES, samples.astype(float), strict=True)))


def _read_mat(path: Path) -> list[Any]:
    import scipy.io

    variables = scipy.io.loadmat(path, squeeze_me=True)
    return [variables[name] for name in NAMES]


def _write_tdms(path: Path, samples: Samples) -> None:
    with TdmsWriter(path) as file:
        for second in np.hsplit(samples, samples.shape[1] // RATE_HZ):
            channels = zip(NAMES, second, strict=True)
            file.write_segment([ChannelObject("rig", *channel) for channel in channels])


def _write_uff(path: Path, samples: Samples) -> None:
    header = dict.fromkeys(("rsp_node", "rsp_dir", "ref_node", "ref_dir"), 0)
    header |= {"type": 58, "binary": 1, "func_type": 1, "abscissa_spacing": 1}
    header |= {"abscissa_spec_data_type": 17, "ordinate_spec_data_type": 12}
    header |= {"orddenom_spec_data_type": 0, "x": np.arange(samples.shape[1]) / RATE_HZ}
    sets = [header | {"data": row.astype(float)} for row in samples]
    pyuff.UFF(str(path)).write_sets(sets, "add")


def _write_text(header: str, line: str, path: Path, table: Any) -> None:
    """As `np.savetxt` would, but faster."""
    path.write_text(header + (line * table.shape[1]) % tuple(table.T.ravel().tolist()))


def _write_csv(path: Path, samples: Samples) -> None:
    table = np.vstack([np.arange(samples.shape[1]) / RATE_HZ, samples])
    _write_text("time (s),DE,FE\n", "%.7f,%.5f,%.5f\n", path, table)


def _read_lvm(path: Path) -> Any:
    import pandas as pd

    table = pd.read_csv(path, sep="\t", skiprows=LVM_HEADER.count("\n"), header=None)
    return table.to_numpy().T[1:]


def _read_audio(path: Path) -> Any:
    import soundfile

    return soundfile.read(path, dtype="float32")[0].T


def _write_npy(path: Path, samples: Samples) -> None:
    np.save(path, samples.T.copy())


def _read_npy(path: Path) -> Any:
    return np.load(path).T


def _read_tdms(path: Path) -> list[Any]:
    from nptdms import TdmsFile

    return [channel[:] for channel in TdmsFile.read(path)["rig"].channels()]


def _read_uff(path: Path) -> list[Any]:
    import pyuff

    return [function["data"] for function in pyuff.UFF(str(path)).read_sets()]


def _write_lvm(path: Path, samples: Samples) -> None:
    _write_text(LVM_HEADER, "\t%.5f\t%.5f\n", path, samples)


def _write_column(path: Path, samples: Samples) -> None:
    _write_text("DE\n", "%.5f\n", path, samples.reshape(1, -1))


def _read_csv(path: Path) -> Any:
    import pandas as pd

    return pd.read_csv(path).to_numpy().T[-CHANNELS:]


# The format, a file's name, how to write it, and the plain call by name and in full.
FORMATS = (
    ("WAV", "a.wav", write_wav, "soundfile.read", _read_audio),
    ("FLAC", "a.flac", _write_flac, "soundfile.read", _read_audio),
    ("NPY", "a.npy", _write_npy, "numpy.load", _read_npy),
    ("MAT 5", "a.mat", _write_mat, "scipy.io.loadmat", _read_mat),
    ("MAT 7.3", "a.mat", _write_hdf5, "h5py.File", _read_hdf5),
    ("TDMS", "a.tdms", _write_tdms, "TdmsFile.read", _read_tdms),
    ("UFF 58b", "a.uff", _write_uff, "pyuff.UFF.read_sets", _read_uff),
    ("CSV with times", "a.csv", _write_csv, "pandas.read_csv", _read_csv),
    ("text of one column", "a.txt", _write_column, "pandas.read_csv", _read_csv),
    ("LVM", "a.lvm", _write_lvm, "pandas.read_csv", _read_lvm),
)


def rows(options: Options) -> Iterator[Row]:
    lengths = sizes(options, 1, USUAL_S)
    samples = simulated(max(lengths) * RATE_HZ, CHANNELS)
    for name, file, write, peer, read in FORMATS:
        for length in lengths:
            path = options.scratch / file
            write(path, samples[:, : length * RATE_HZ])
            ours, theirs = partial(_ours, path), partial(_as_rows, read, path)
            np.testing.assert_array_equal(ours(), theirs(), name)
            given = f"{length * CHANNELS * RATE_HZ:,} samples"
            yield from contest(options, f"Reading {name}", given, ours, {f"`{peer}`": theirs})
            if length == USUAL_S:
                ours, theirs = partial(_afresh, _ours, path), partial(_afresh, read, path)
                given += ", with start and imports"
                yield from contest(options, f"Reading {name}", given, ours, {f"`{peer}`": theirs})
            path.unlink()


def _ours(path: Path) -> Any:
    from lwagent.recordings.recording import Facts, open_recording

    # As if changed, or the latest file might come from memory.
    os.utime(path, ns=(time.time_ns(),) * 2)
    return open_recording(path, Facts(rate_hz=RATE_HZ)).read()


def _as_rows(read: Callable[[Path], Any], path: Path) -> Samples:
    return np.ascontiguousarray(read(path), np.float32)


def _afresh(read: Callable[[Path], Any], path: Path) -> None:
    """In a new interpreter, as a command or a script reads its one file."""
    script = (
        "import os, time, numpy as np; from pathlib import Path; from typing import Any\n"
        f"NAMES, CHANNELS, RATE_HZ, LVM_HEADER = {NAMES, CHANNELS, RATE_HZ, LVM_HEADER}\n"
        f"{inspect.getsource(read)}\n"
        f"np.ascontiguousarray({read.__name__}(Path({str(path)!r})), np.float32)"
    )
    subprocess.run([sys.executable, "-c", script], check=True)
