"""How a Universal File is laid out: its data sets, and the header and numbers of set 58."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import BinaryIO

import numpy as np

from lwagent.recordings.contents import Values
from lwagent.recordings.formats.arrays import require_within
from lwagent.recordings.formats.strips import Strip
from lwagent.values.errors import InputError

TEXT_LIMIT_MB = 100
MARK, FUNCTION, UNITS = b"-1", b"58", b"164"
HEADER_LINES = 11
# A line has 80 characters. A file without line ends is not read whole.
LINE_BYTES = 256
REAL_SINGLE, REAL_DOUBLE, COMPLEX_SINGLE, COMPLEX_DOUBLE = 2, 4, 5, 6
BYTE_ORDERS = {b"1": "<", b"2": ">"}
IEEE = b"2"
END_OF_BINARY = re.compile(rb"\s*(-1|\Z)")


@dataclass(frozen=True)
class Axis:
    quantity: int
    unit: str


@dataclass(frozen=True)
class Header:
    title: str
    kind: int
    point: str
    node: int
    direction: int
    number_type: int
    frames: int
    step: float | None
    """None where each value has its own abscissa."""
    abscissa: Axis
    ordinate: Axis

    @property
    def is_complex(self) -> bool:
        return self.number_type in (COMPLEX_SINGLE, COMPLEX_DOUBLE)


@dataclass(frozen=True)
class Function:
    header: Header
    parts: list[Strip] | list[Values]
    """The abscissa if it is uneven, then the ordinate, or its real and imaginary parts."""
    lengths_in_a_metre: float | None
    """By the data set 164 above it."""


def functions(path: Path) -> list[Function]:
    found, lengths = [], None
    with path.open("rb") as file:
        lines = iter(lambda: file.readline(LINE_BYTES), b"")
        for line in lines:
            if line.strip().removeprefix(b"\xef\xbb\xbf").strip() != MARK:
                continue
            kind, *form = next(lines, b"").lower().replace(b"b", b" b ").split() or [b""]
            if kind == FUNCTION:
                header = _header([_decoded(next(lines, b"")) for _ in range(HEADER_LINES)])
                parts = (
                    _binary(file, header, form) if form[:1] == [b"b"] else _text(path, file, header)
                )
                found.append(Function(header, parts, lengths))
            elif (body := list(_up_to_mark(lines)))[1:] and kind == UNITS:
                lengths = _number(body[1][:25].decode())
    if not found:
        raise InputError(f"{path} holds no data set 58. Export the time signal as that.")
    return found


def _up_to_mark(lines: Iterator[bytes]) -> Iterator[bytes]:
    """Further right than the sixth column, -1 is a number."""
    for line in lines:
        if len(line := line.rstrip()) <= 6 and line.lstrip() == MARK:
            return
        yield line


def _decoded(line: bytes) -> str:
    if not line:
        raise ValueError("it ends inside a header")
    return line.decode(errors="replace")


def _header(lines: list[str]) -> Header:
    """Its fields have fixed columns."""
    function, form = lines[5:7]
    header = Header(
        title=_label(lines[0]),
        kind=int(function[:5]),
        point=_label(function[30:41]),
        node=int(function[41:51].strip() or 0),
        direction=int(function[51:55].strip() or 0),
        number_type=int(form[:10]),
        frames=int(form[10:20]),
        step=_number(form[43:56]) if int(form[20:30]) else None,
        abscissa=Axis(int(lines[7][:10]), _label(lines[7][46:])),
        ordinate=Axis(int(lines[8][:10]), _label(lines[8][46:])),
    )
    known = header.is_complex or header.number_type in (REAL_SINGLE, REAL_DOUBLE)
    if header.frames < 0 or not known:
        raise ValueError(f'"{" ".join(form.split())}" gives no type and count of numbers')
    return header


def _label(field: str) -> str:
    return "" if field.strip().upper() == "NONE" else field.strip()


def _number(field: str) -> float:
    return float(field.upper().replace("D", "E"))


def _sizes(header: Header, single: int, double: int) -> list[int]:
    """Of the numbers of one sample. An abscissa is in single precision."""
    size = double if header.number_type in (REAL_DOUBLE, COMPLEX_DOUBLE) else single
    return [single] * (header.step is None) + [size] * (1 + header.is_complex)


def _binary(file: BinaryIO, header: Header, form: list[bytes]) -> list[Strip]:
    _, order, floats, *_ = *form, b"", b""
    if order not in BYTE_ORDERS or floats != IEEE:
        raise ValueError("its binary numbers are not in IEEE form. Export it as text")
    start, standard = file.tell(), _sizes(header, 4, 8)
    # pyuff writes every number in double precision, whatever its header says.
    for sizes in (standard, [8] * len(standard)):
        file.seek(start + header.frames * sum(sizes) - 1)
        if file.read(1) and (end := END_OF_BINARY.match(file.read(LINE_BYTES))):
            file.seek(start + header.frames * sum(sizes) + end.end())
            return [
                Strip(np.dtype(f"{BYTE_ORDERS[order]}f{size}"), start, sum(sizes), sum(sizes[:at]))
                for at, size in enumerate(sizes)
            ]
    raise _miscounted(header)


def _text(path: Path, file: BinaryIO, header: Header) -> list[Values]:
    require_within(path, path.stat().st_size, TEXT_LIMIT_MB)
    sample = np.dtype([("", f"S{width}") for width in _sizes(header, 13, 20)])
    text = b"".join(_up_to_mark(file)).replace(b"D", b"E")
    # Some programs fill the last line up with zeros.
    if not 0 <= len(text) - header.frames * sample.itemsize < 80:
        raise _miscounted(header)
    fields = np.frombuffer(text, sample, header.frames)
    return [fields[name].astype(float) for name in sample.names or ()]


def _miscounted(header: Header) -> ValueError:
    return ValueError(f"a data set does not hold the {header.frames} samples that its header says")
