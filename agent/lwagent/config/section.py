"""What all sections of the configuration share."""

import re
from pathlib import Path
from typing import Annotated

from pydantic import AfterValidator, BaseModel, ConfigDict, ValidationInfo

# Names become MQTT topic levels, where "/", "+" and "#" have a meaning of their own.
NAME = re.compile(r"\w[\w .-]{0,63}")


class Section(BaseModel):
    model_config = ConfigDict(
        extra="forbid", frozen=True, allow_inf_nan=False, coerce_numbers_to_str=True
    )


def _checked_name(name: str) -> str:
    if not NAME.fullmatch(name):
        raise ValueError(
            f'"{name}" cannot be part of an MQTT topic. '
            'Use up to 64 letters, digits, spaces, "_", "-" and "."'
        )
    return name


def _beside_configuration(path: Path, info: ValidationInfo) -> Path:
    folder: Path = info.context["folder"] if info.context else Path()
    return folder / path.expanduser()


Name = Annotated[str, AfterValidator(_checked_name)]
RelativePath = Annotated[Path, AfterValidator(_beside_configuration)]
