"""The caller's end of the socket in `state_dir`. Each connection takes one request, and answers it.

A request is a command in JSON, or the word for the open alarms. It ends with the sender's half of
the connection.
"""

import json
import os
import socket
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from lwagent.config.identity import Identity
from lwagent.config.loading import load_part
from lwagent.values.commands import Result
from lwagent.values.errors import InputError
from lwagent.values.places import SERVICE_CONFIGURATION, SERVICE_STATE

SOCKET = "control.sock"
OPEN_ALARMS = "alarms"
# Longer than the longest capture, on a slow disk.
PATIENCE_S, CAPTURE_PATIENCE_S = 30.0, 180.0


class NoAgentError(InputError):
    """None listens in that folder."""


def state_folder_of(configuration: Path) -> Path:
    """The service learns its folder from systemd, which a shell does not."""
    identity = load_part(configuration, Identity)
    is_the_services = configuration.absolute().parent == SERVICE_CONFIGURATION.parent
    if is_the_services and not identity.state_dir and not (identity.state_folder / SOCKET).exists():
        return SERVICE_STATE
    return identity.state_folder


def send_command(folder: Path, fields: Mapping[str, object]) -> Result:
    """`fields` are those of a command over MQTT. Any that is None is left out."""
    text = json.dumps({key: value for key, value in fields.items() if value is not None})
    answer = request(folder, text, CAPTURE_PATIENCE_S if fields.get("wait") else PATIENCE_S)
    return Result(**answer | {"files": tuple(answer["files"])})


def request(folder: Path, text: str, patience_s: float = PATIENCE_S) -> Any:
    try:
        with socket.socket(socket.AF_UNIX) as line, socket_address(folder) as address:
            line.settimeout(patience_s)
            line.connect(address)
            line.sendall(text.encode())
            line.shutdown(socket.SHUT_WR)
            with line.makefile("rb") as answer:
                return json.load(answer)
    except (FileNotFoundError, ConnectionRefusedError):
        raise NoAgentError(
            f"No agent listens in {folder}. Start it, or name its configuration with -c."
        ) from None
    except PermissionError:
        raise InputError(
            f"{folder / SOCKET} is for the agent's user and group. Use sudo, or join that group."
        ) from None
    except (OSError, ValueError):
        raise InputError(
            f"The agent in {folder} gave no answer. Its log tells what became of the request."
        ) from None


@contextmanager
def socket_address(folder: Path) -> Iterator[str]:
    """An address has room for 107 bytes, so it leads through a descriptor of the folder."""
    descriptor = os.open(folder, os.O_PATH | os.O_DIRECTORY)
    try:
        yield f"/proc/self/fd/{descriptor}/{SOCKET}"
    finally:
        os.close(descriptor)
