"""Where the waveforms lie. Finding one takes none of the libraries that reading it does."""

from pathlib import Path

WAVEFORMS = "waveforms"


def waveform_path(folder: Path, machine: str, point: str, name: str) -> Path:
    return folder / WAVEFORMS / machine / point / f"{name}.wav"


def waveform_paths(folder: Path) -> list[Path]:
    return list((folder / WAVEFORMS).glob("*/*/*.wav"))
