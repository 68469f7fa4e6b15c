"""A model folder, opened and checked."""

import hashlib
import json
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path

from pydantic import ValidationError

from lwagent.inference.card import (
    CARD,
    FILES,
    FORMAT_VERSION,
    INCOMING,
    REPERTOIRE,
    ModelCard,
    Repertoire,
)
from lwagent.inference.repertoire import Recogniser
from lwagent.values.errors import InputError
from lwagent.values.jobs import ModelSpec

DEMO_MODEL = Path(__file__).parent.parent / "builtin" / "demo"
MEND = "Copy the whole model folder again, or train anew."


@dataclass(frozen=True)
class ModelFolder:
    path: Path
    card: ModelCard
    files: Mapping[str, bytes] = field(compare=False, repr=False)
    """By name, as they were checked. Those under `path` may since have been replaced."""

    @cached_property
    def recogniser(self) -> Recogniser:
        return Recogniser(Repertoire.model_validate_json(self.files[REPERTOIRE]))

    @property
    def spec(self) -> ModelSpec:
        card = self.card
        key = str(self.path.resolve())
        classes, sizes = (card.labels, card.healthy_labels), (card.rate_hz, card.window)
        return ModelSpec(key, *classes, *sizes, card.checksums[REPERTOIRE], self.recogniser.knows)

    def own_channels(self, names: tuple[str, ...]) -> tuple[str, ...]:
        """Those of `names` that it was trained on or, if some are not there, all of them."""
        return self.card.channels if set(self.card.channels) <= set(names) else names

    def require_channels(self, count: int, user: str) -> None:
        trained = self.card.channels
        if count != len(trained):
            raise InputError(
                f"the model in {self.path} reads {len(trained)} channel(s) ({', '.join(trained)}), "
                f"but {user} gives it {count}. Name that many channels, or train on these."
            )


def open_model_folder(path: Path) -> ModelFolder:
    """All of one model, also while `lwagent train` puts another in its place."""
    card = read_card(path)
    try:
        files = {name: _checked(path, name, card.checksums.get(name)) for name in FILES}
    except InputError:
        if read_card(path) == card:
            raise
        return open_model_folder(path)
    return ModelFolder(path, card, files)


def checksum(content: bytes) -> str:
    return hashlib.sha256(content).hexdigest()


def waiting_path(folder: Path, name: str, its_checksum: str | None) -> Path:
    """By both: two models' files have the same name, and two graphs may have the same content."""
    return folder / INCOMING / f"{its_checksum}-{name}"


def _checked(folder: Path, name: str, expected: str | None) -> bytes:
    # It has not moved in yet, or its training was killed before it could.
    with suppress(OSError):
        if checksum(content := waiting_path(folder, name, expected).read_bytes()) == expected:
            return content
    try:
        content = (folder / name).read_bytes()
    except OSError as error:
        raise InputError(f"{folder / name}: {error.strerror}. {MEND}") from None
    if checksum(content) != expected:
        raise InputError(f"{folder / name} is damaged: its checksum differs from {CARD}. {MEND}")
    return content


def read_card(folder: Path) -> ModelCard:
    path = folder / CARD
    try:
        match content := json.loads(path.read_bytes()):
            case {"format_version": int(version)} if version > FORMAT_VERSION:
                raise InputError(
                    f"{path} has format {version}, from a newer lwagent. Upgrade this."
                )
        return ModelCard.model_validate(content)
    except OSError as error:
        raise InputError(
            f"{path}: {error.strerror}. Name a folder that `lwagent train` wrote."
        ) from None
    except ValidationError as invalid:
        first = invalid.errors()[0]
        where = ".".join(map(str, first["loc"])) or "the whole"
        raise InputError(f"{path} is damaged: {where}: {first['msg']}. {MEND}") from None
    except ValueError as error:
        raise InputError(f"{path} is damaged: {error}. {MEND}") from None
