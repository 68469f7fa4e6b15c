"""Reasons for a layer's silence that lie with what it was given, and that its user can mend."""

from enum import Enum


class Lack(str, Enum):
    SPEED = "it takes the speed"
    BEARING = "naming a bearing's fault takes its number"
    UNIT_FOR_LEVELS = "not calibrated, so no g"
    UNIT_FOR_VELOCITY = "not calibrated, so no mm/s"
    POWER = "a zone takes the machine's power and mounting"
    HEALTHY_RECORDINGS = "it takes healthy recordings to compare with"
    MODEL = "this point has no model"

    def __str__(self) -> str:
        return self.value
