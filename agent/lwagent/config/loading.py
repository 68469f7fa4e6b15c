"""From a file to settings, or to one message that names the place, the cause and the mend."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, TypeVar

from pydantic import ValidationError
from pydantic_core import ErrorDetails

from lwagent.config.document import Document, Keys
from lwagent.config.section import Section
from lwagent.values.errors import InputError

if TYPE_CHECKING:
    from lwagent.config.settings import Settings

PLAIN_WORDS = {
    "dict_type": "expected keys with values below this",
    "model_type": "expected keys with values below this",
    "model_attributes_type": "expected keys with values below this",
    "too_short": "it is empty. Give at least one",
    "union_tag_not_found": 'the key "type" is missing',
    "union_tag_invalid": 'there is no type "{tag}". Choose from: {expected_tags}',
    "string_pattern_mismatch": "expected a host name or an address, and nothing else",
    "value_error": "{error}",
}

Loaded = TypeVar("Loaded", bound=Section)


@dataclass(frozen=True)
class Configuration:
    settings: "Settings"
    place: Callable[[Keys], str] | None = None
    """None for settings that came from no file."""

    @contextmanager
    def at(self, *keys: str) -> Iterator[None]:
        """Blame these keys for any bad input found inside."""
        try:
            yield
        except InputError as error:
            if self.place is None:
                raise
            raise InputError(f"{self.place(keys)}: {error}") from None


def load_configuration(path: Path) -> Configuration:
    # It brings numpy and all the sections, which `load_part` does without.
    from lwagent.config.settings import Settings

    document = Document(path)
    return Configuration(_validated(Settings, path, document, lambda _: True), document.place)


def load_part(path: Path, kind: type[Loaded]) -> Loaded:
    """Only the keys of `kind`. The others may be wrong by now, or be for another board."""
    return _validated(kind, path, Document(path), kind.model_fields.__contains__)


def _validated(
    kind: type[Loaded], path: Path, document: Document, wanted: Callable[[str], bool]
) -> Loaded:
    if not isinstance(document.content, dict):
        raise InputError(f"{path} holds no settings. Write them with: lwagent init")
    given = {key: value for key, value in document.content.items() if wanted(str(key).lower())}
    try:
        return kind.model_validate(given, context={"folder": path.parent})
    except ValidationError as invalid:
        raise InputError(_explained(invalid.errors()[0], document)) from None


def _explained(error: ErrorDetails, document: Document) -> str:
    keys, context, kind = error["loc"], error.get("ctx", {}), error["type"]
    if kind == "missing":
        keys, cause = keys[:-1], f'the key "{keys[-1]}" is missing'
    elif kind == "unknown_key":
        keys, cause = (*keys, context["key"]), error["msg"]
    elif kind in PLAIN_WORDS:
        cause = PLAIN_WORDS[kind].format(**context)
    else:
        cause = f"{error['msg'].replace('Input should', 'it should')}, not {error['input']!r}"
    return f"{document.place(keys)}: {cause}{'' if cause.endswith(('.', '?')) else '.'}"
