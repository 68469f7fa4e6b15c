"""What all sections of the configuration share."""

import os
import re
import unicodedata
from collections.abc import Container
from enum import EnumMeta
from pathlib import Path
from types import UnionType
from typing import Annotated, Literal, Union, get_args, get_origin

from pydantic import (
    AfterValidator,
    BaseModel,
    ConfigDict,
    TypeAdapter,
    ValidationError,
    ValidationInfo,
    model_validator,
)
from pydantic_core import PydanticCustomError

from lwagent.values.errors import suggestion

# Names become MQTT topic levels, where "/", "+" and "#" have a meaning of their own.
NAME = re.compile(r"\w[\w .-]{0,63}")


class Section(BaseModel):
    model_config = ConfigDict(frozen=True, allow_inf_nan=False, coerce_numbers_to_str=True)

    @model_validator(mode="before")
    @classmethod
    def _known_keys_with_values(cls, given: object) -> object:
        """A key with nothing after it, as when its lines are commented out, takes its default."""
        if not isinstance(given, dict):
            return given
        for key in given:
            if str(key).lower() not in cls.model_fields:
                context = {"key": key, "mend": suggestion(str(key), cls.model_fields)}
                raise PydanticCustomError("unknown_key", "unknown key. {mend}", context)
        keywords = [key for key, field in cls.model_fields.items() if _is_choice(field.annotation)]
        settings = in_lower_case(given, keywords)
        return {key: value for key, value in settings.items() if value is not None}


def in_lower_case(given: dict[object, object], keywords: Container[str]) -> dict[str, object]:
    """With all keys in lower case, and the values of `keywords`. Names and paths keep theirs."""
    settings: dict[str, object] = {}
    for typed, value in given.items():
        if (key := str(typed).lower()) in settings:
            raise ValueError(f'the key "{key}" appears twice. Remove one')
        settings[key] = value.lower() if key in keywords and isinstance(value, str) else value
    return settings


def _is_choice(annotation: object) -> bool:
    if get_origin(annotation) in (Union, UnionType):
        return any(map(_is_choice, get_args(annotation)))
    return get_origin(annotation) is Literal or isinstance(annotation, EnumMeta)


def first_error(invalid: ValidationError) -> tuple[list[str], str]:
    """The keys that lead to it, and its cause as a sentence."""
    error = invalid.errors()[0]
    context = error.get("ctx", {})
    keys = [str(key) for key in (*error["loc"], context.get("key")) if key]
    cause = str(context.get("error", error["msg"]))
    return keys, cause if cause.endswith((".", "?")) else f"{cause}."


def listed(value: object) -> object:
    """Lets one value stand for a list of one."""
    return value if isinstance(value, list | tuple) else (value,)


def switched(value: object, key: str, kind: type[Section]) -> object:
    """Lets `true` stand for a section with its defaults. `false` comes back as False."""
    if isinstance(value, dict | kind):
        return value
    try:
        return {} if TypeAdapter(bool).validate_python(value) else False
    except ValidationError:
        keys = ", ".join(kind.model_fields)
        raise ValueError(f"{key} takes true, false, or keys below it: {keys}") from None


def _checked_name(name: str) -> str:
    name = unicodedata.normalize("NFC", name)
    if not NAME.fullmatch(name):
        raise ValueError(
            f'"{name}" cannot be part of an MQTT topic. '
            'Use up to 64 letters, digits, spaces, "_", "-" and "."'
        )
    return name


def _beside_configuration(path: Path, info: ValidationInfo) -> Path:
    folder: Path = info.context["folder"] if info.context else Path()
    # pathlib's own raises an error for a user that does not exist.
    return folder / os.path.expanduser(path)  # noqa: PTH111


Name = Annotated[str, AfterValidator(_checked_name)]
RelativePath = Annotated[Path, AfterValidator(_beside_configuration)]
