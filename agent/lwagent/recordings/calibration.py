"""What a sample is in g, from the file's units and the user's."""

from collections.abc import Sequence

from lwagent.recordings.contents import Column
from lwagent.recordings.facts import Facts
from lwagent.recordings.headings import is_sensed
from lwagent.recordings.units import MV_PER_UNIT, g_per_unit, spelled


class Calibration:
    def __init__(self, signals: Sequence[Column], facts: Facts) -> None:
        self._facts = facts
        self._one_unit = len({spelled(column.unit or "") for column in signals}) == 1

    def g_per_sample(self, column: Column) -> float | None:
        return g_per_unit(self._unit(column), self._facts.sensitivity_mv_per_g)

    def notes(self, column: Column) -> list[str]:
        unit, stated, read = self._unit(column), g_per_unit(column.unit), self.g_per_sample(column)
        notes = []
        if stated and stated != read:
            notes.append(f"The file says {column.unit}, but was read in {unit}, as given.")
        if read is None:
            if spelled(unit or "") in MV_PER_UNIT:
                notes.append(f"The samples are in {unit}. Give --sensitivity to read them in g.")
            elif self._facts.sensitivity_mv_per_g:
                notes.append("The sensitivity was not used. Give --unit V or mV with it.")
            elif column.unit and not self._facts.unit:
                notes.append(f'The unit "{unit}" is not known. Give --unit and --scale.')
        return notes

    def _unit(self, column: Column) -> str | None:
        """One given unit can't be right for channels that state different ones."""
        if self._one_unit or not is_sensed(column):
            return self._facts.unit or column.unit
        return column.unit
