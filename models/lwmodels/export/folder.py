"""Writing a model folder, whole or not at all."""

import shutil
import tempfile
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path

from lwagent.inference.card import CARD, FILES, INCOMING, ModelCard
from lwagent.inference.folder import read_card, waiting_path
from lwagent.store.files import locked_folder, sync_folder, write_whole
from lwagent.values.errors import InputError


def require_free_for_model(out: Path) -> None:
    """Called before training, so that minutes of it are not lost at the end."""
    if out.exists():
        strangers = sorted({path.name for path in out.iterdir()} - {CARD, INCOMING, *FILES})
        if strangers and not (out / CARD).exists():
            raise InputError(
                f"{out} holds {strangers[0]} and no model. Give --out a folder of its own."
            )
    nearest = next(folder for folder in (out, *out.absolute().parents) if folder.exists())
    tempfile.TemporaryDirectory(dir=nearest).cleanup()


def write_model_folder(out: Path, card: ModelCard, files: Mapping[str, bytes]) -> None:
    """One rename, the card's, turns the old model into the new. All else is on the disk by then."""
    waiting_card = out / INCOMING / CARD
    # Another training that ends now would clear away this one's waiting files.
    with locked_folder(out):
        try:
            for name, content in files.items():
                write_whole(waiting_path(out, name, card.checksums[name]), content)
            write_whole(waiting_card, card.model_dump_json(indent=1).encode() + b"\n")
            waiting_card.replace(out / CARD)
        finally:
            _move_in(out)


def _move_in(out: Path) -> None:
    """The waiting files that the card lists, whichever model's it is. The others go."""
    sync_folder(out)
    with suppress(InputError):
        checksums = read_card(out).checksums
        for name in FILES:
            with suppress(KeyError, FileNotFoundError):
                waiting_path(out, name, checksums[name]).replace(out / name)
    sync_folder(out)
    sync_folder(out.parent)
    shutil.rmtree(out / INCOMING, ignore_errors=True)
