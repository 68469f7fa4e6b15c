"""The daemon's side of the page, through changes of settings."""

from collections.abc import Callable, Mapping
from concurrent.futures import Future
from dataclasses import dataclass
from typing import TYPE_CHECKING, TypeAlias

from lwagent.config.settings import Settings
from lwagent.config.web import WebSettings
from lwagent.monitor.point import Point
from lwagent.store.ledger import Key
from lwagent.store.store import Store
from lwagent.values.commands import Result
from lwagent.values.notices import Notify
from lwagent.web.board import Board

if TYPE_CHECKING:
    from lwagent.web.server import Server

Submit: TypeAlias = Callable[[Callable[[], str]], Future[str]]


@dataclass(frozen=True)
class Services:
    """What the daemon lends to the server's threads."""

    store: Store
    ask: Callable[[str, str], Future[Result]]
    """Takes a command in JSON, and its sender's name."""
    hurry: Submit
    """To the thread of the diagnoses. Curves on another would double the memory that those take."""


class Site:
    def __init__(self, services: Services, notify: Notify) -> None:
        self._services, self._notify = services, notify
        self._settings: WebSettings | None = None
        self._server: Server | None = None
        self.board = Board()

    def adopt(self, settings: Settings, points: Mapping[Key, Point], provider: str | None) -> None:
        self.board.agent, self.board.provider = settings.name, provider
        self.board.watch(points if settings.web else {})
        if settings.web == self._settings:
            return
        self.close()
        self._settings = settings.web
        if settings.web:
            # Imported here, as they cost start-up time and memory that an agent without can save.
            from lwagent.web.app import make_app
            from lwagent.web.server import Server

            app = make_app(settings.web, self.board, self._services)
            self._server = Server(app, settings.web, self._notify, after=self._server)

    def close(self) -> None:
        if self._server:
            self._server.close()
