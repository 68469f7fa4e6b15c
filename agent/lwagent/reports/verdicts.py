"""The verdict on one channel of a recording in a fitter's words, for a page or a terminal."""

from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass

from lwagent.values.lacks import Lack
from lwagent.values.verdict import UNKNOWN, Health, State

LEVELS_ONLY = "levels only"
# Worst first. A sound signal that no layer could judge must not pass for a sound machine.
STANDINGS = ("alarm", "warning", "sensor fault", "not judged", "stopped", LEVELS_ONLY, "ok")
FAULTS = {
    "outer_race": ("outer race", "The bearing's outer race is damaged."),
    "inner_race": ("inner race", "The bearing's inner race is damaged."),
    "ball": ("ball or roller", "A ball or roller of the bearing is damaged."),
    "cage": ("cage", "The bearing's cage is damaged."),
    "broken_tooth": ("gear tooth", "A gear tooth is likely damaged."),
    "unbalance": ("unbalance", "The rotor is likely out of balance."),
    "misalignment": ("misalignment", "The shafts are likely misaligned."),
    "looseness": ("looseness", "Something is likely loose."),
    UNKNOWN: ("not named", "Something is wrong, but the part can't be named."),
}
SENTENCES = {
    "sensor fault": "The signal can't be trusted, so the machine was not judged.",
    "not judged": "This recording can't be judged.",
    "stopped": "The machine was not running.",
    LEVELS_ONLY: "The signal is sound, but there was nothing to judge the machine by.",
    "ok": "No fault was found.",
}
LAYERS = {
    "signal": "Part of the signal",
    "severity": "ISO zone",
    "baseline": "Change from normal",
}
# The monitor knows no command line, so its reasons don't name the option that mends them.
OPTIONS: dict[str, str] = {
    Lack.SPEED: "--rpm",
    Lack.BEARING: "--bearing",
    Lack.UNIT_FOR_LEVELS: "--unit",
    Lack.UNIT_FOR_VELOCITY: "--unit",
    Lack.POWER: "--power-kw",
    Lack.HEALTHY_RECORDINGS: "--baseline",
}
# Few have a model of their own, and nothing is missed without one.
NO_MODEL = Lack.MODEL


@dataclass(frozen=True, eq=False)
class Verdict:
    file: str
    state: State
    rate_hz: float
    frames: int
    calibrated: bool
    notes: tuple[str, ...]
    """The reader's."""

    @property
    def standing(self) -> str:
        """One of STANDINGS."""
        health = self.state.health
        if health is Health.OK and self.state.fault is None:
            return LEVELS_ONLY
        return "not judged" if health is Health.STARTING else health.value.replace("_", " ")

    @property
    def judged(self) -> bool:
        """Whether the signal is a sound one of a running machine."""
        return self.state.health in (Health.OK, Health.WARNING, Health.ALARM)

    @property
    def length(self) -> str:
        seconds = self.frames / self.rate_hz
        if seconds < 0.1:
            return f"{self.frames} samples"
        return f"{seconds:.1f} s" if seconds < 600 else f"{seconds / 60:.0f} min"

    @property
    def fault(self) -> str:
        """In a word or two; empty without one."""
        return "" if self.standing in SENTENCES else self._fault_words[0]

    @property
    def sentence(self) -> str:
        if self.standing == "ok" and "diagnosis" in self.state.inactive:
            return "No fault was found, but the bearings could not be checked in full."
        return SENTENCES.get(self.standing) or self._fault_words[1]

    @property
    def unjudged(self) -> list[str]:
        """A sentence on each layer that could not judge."""
        return [
            f"{LAYERS.get(layer, layer.capitalize())}: {why}"
            + (f" (give {OPTIONS[why]})." if why in OPTIONS else ".")
            for layer, why in self.state.inactive.items()
            if why != NO_MODEL
        ]

    @property
    def urgency(self) -> tuple[float, ...]:
        """Among equal standings, the further from its baseline and then the louder is worse."""
        levels = map(self.number, ("anomaly_score", "velocity_mm_s", "rms_g", "rms"))
        return -STANDINGS.index(self.standing), *(level or 0 for level in levels)

    def number(self, key: str) -> float | None:
        value = self.state.readings.get(key)
        return None if value is None else float(value)

    def reading(self, key: str) -> str:
        """As text; empty without a value."""
        value = self.state.readings.get(key, "")
        if isinstance(value, str):
            return value
        return f"{value:.0%}" if key.endswith("confidence") else _figure(value)

    @property
    def _fault_words(self) -> tuple[str, str]:
        fault = self.state.fault or UNKNOWN
        return FAULTS.get(fault, (fault, f"The model finds {fault}."))


def worst_first(verdicts: Iterable[Verdict]) -> list[Verdict]:
    return sorted(verdicts, key=lambda verdict: verdict.urgency, reverse=True)


def tally(verdicts: Iterable[Verdict]) -> dict[str, int]:
    counts = Counter(verdict.standing for verdict in verdicts)
    return {standing: counts[standing] for standing in STANDINGS if counts[standing]}


def common_folder(verdicts: Iterable[Verdict]) -> str:
    """With its slash, where all files lie in the same one."""
    folders = {"".join(verdict.file.rpartition("/")[:2]) for verdict in verdicts}
    return "" if len(folders) > 1 else folders.pop()


def _figure(value: float) -> str:
    """Three digits, but a speed or a rate in full."""
    return f"{value:.0f}" if 99.95 <= abs(value) < 1e7 else f"{value:#.3g}"
