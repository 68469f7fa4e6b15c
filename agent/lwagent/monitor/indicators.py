"""The layer that reads overall levels. It judges nothing itself."""

from collections.abc import Iterable

from lwagent.dsp.levels import Moments
from lwagent.monitor.layer import Assessment, Layer
from lwagent.values.jobs import Job
from lwagent.values.signal import Block
from lwagent.values.verdict import Readings


class Indicators(Layer):
    name = "levels"

    def __init__(self) -> None:
        self._moments: Moments | None = None
        self._calibrated = False

    def feed(self, block: Block) -> Iterable[Job]:
        if self._moments is None:
            self._moments = Moments(block.samples)
        else:
            self._moments.add(block.samples)
        self._calibrated = block.calibrated
        return ()

    def conclude(self, readings: Readings) -> Assessment:
        assert self._moments is not None, "a period with a sound signal has samples"
        levels, self._moments = self._moments.levels(), None
        unit = "_g" if self._calibrated else ""
        by_channel = {
            f"rms{unit}": levels.rms,
            f"peak{unit}": levels.peak,
            "crest": levels.peak / levels.rms,
            "kurtosis": levels.kurtosis,
        }
        # Of several directions the worst counts, as in ISO 20816.
        worst = {key: float(values.max()) for key, values in by_channel.items()}
        return Assessment(worst, inactive=None if self._calibrated else "not calibrated, so no g")

    def discard(self) -> None:
        self._moments = None
