"""Which broker a board should use, unless its owner names one."""

from pathlib import Path

import psutil

from lwagent.commissioning.answers import EMBEDDED
from lwagent.config.mqtt import PORT
from lwagent.config.parts import broker_in
from lwagent.daemon.control import SOCKET, state_folder_of
from lwagent.values.errors import InputError


def usual_broker(replaced: Path, port: int = PORT) -> str:
    """This board's own if it has one, whose port the embedded one could not take."""
    listening = (one for one in psutil.net_connections("tcp") if one.status == psutil.CONN_LISTEN)
    taken = any(one.laddr and one.laddr[1] == port for one in listening)
    return "localhost" if taken and not _embedded_at(port, replaced) else EMBEDDED


def _embedded_at(port: int, configuration: Path) -> bool:
    """Whether an agent of this configuration runs that broker, which would go when it restarts."""
    try:
        mqtt = broker_in(configuration)
        return (
            mqtt.embedded
            and mqtt.port == port
            and (state_folder_of(configuration) / SOCKET).exists()
        )
    except (InputError, OSError):
        return False
