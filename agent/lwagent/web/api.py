"""The JSON API that the page reads through."""

import json
import math
from collections.abc import Callable, Hashable
from concurrent import futures
from dataclasses import asdict
from functools import partial

import soundfile
from flask import Blueprint, Response, request, send_file
from pydantic import BaseModel, ValidationError
from werkzeug.exceptions import GatewayTimeout, NotFound, ServiceUnavailable, UnsupportedMediaType

from lwagent.collecting.alarms import label_waveform
from lwagent.collecting.dataset import Labels
from lwagent.diagnosis.stretch import Parts
from lwagent.store.reader import AlarmHistory, StoreReader
from lwagent.store.waveforms import SavedWaveform
from lwagent.values.errors import InputError
from lwagent.values.payloads import Payload, rfc3339
from lwagent.values.verdict import NUMERIC_READINGS, Event
from lwagent.web import views
from lwagent.web.board import RECENT_STATES, Board, Sight
from lwagent.web.ration import Ration
from lwagent.web.signals import live_curves, saved_curves
from lwagent.web.site import Services
from lwagent.web.trends import trend

CURVES_KEPT_S, SAVED_CURVES_KEPT_S = 1.5, 60.0
DAY_S, LONGEST_TREND_S = 86_400, 3660 * 86_400
ALARMS, MOST_ALARMS = 100, 1000
MOST_CHANNELS = 1024
COMMAND_PATIENCE_S = 10.0


class _Label(BaseModel, extra="forbid"):
    label: str
    part: str | None = None
    load: str | None = None


class Api:
    def __init__(self, board: Board, services: Services) -> None:
        self._board, self._store, self._ask = board, services.store, services.ask
        self._reader, self._curves = StoreReader(self._store.folder), Ration(services.hurry)
        self._stored = Ration(futures.ThreadPoolExecutor(1, "reading").submit)

    def routes(self) -> Blueprint:
        routes = Blueprint("api", __name__)
        routes.get("/overview")(self.overview)
        routes.get("/system")(self.system)
        routes.get("/points/<machine>/<point>")(self.point)
        routes.get("/points/<machine>/<point>/curves")(self.point_curves)
        routes.get("/points/<machine>/<point>/trend")(self.point_trend)
        routes.get("/alarms")(self.alarms)
        routes.get("/alarms/<alarm_id>")(self.alarm)
        routes.get("/alarms/<alarm_id>/curves")(self.alarm_curves)
        routes.get("/alarms/<alarm_id>/waveform.wav")(self.alarm_waveform)
        routes.post("/alarms/<alarm_id>/label")(self.alarm_label)
        routes.post("/commands")(self.command)
        return routes

    def overview(self) -> Response:
        return _json(views.overview(self._board, self._store.ledger.open.values()))

    def system(self) -> Response:
        board = self._board
        return _json(
            views.present({**board.telemetry, **views.facts(board), "stale": board.stalled})
        )

    def point(self, machine: str, point: str) -> Response:
        return _json(views.point_details(self._sight(machine, point)))

    def point_curves(self, machine: str, point: str) -> Response:
        key = self._board.arranged, machine, point, (channel := _channel())
        sight = self._sight(machine, point)
        return _shared(self._curves, key, CURVES_KEPT_S, lambda: live_curves(sight, channel))

    def point_trend(self, machine: str, point: str) -> Response:
        arranged, sight = self._board.arranged, self._sight(machine, point)
        span_s = _number("seconds", DAY_S, 1, LONGEST_TREND_S)
        keys = tuple(dict.fromkeys(request.args.getlist("reading"))) or NUMERIC_READINGS
        key, keep_s = (arranged, machine, point, span_s, keys), span_s / RECENT_STATES
        return _shared(self._stored, key, keep_s, lambda: trend(sight, self._reader, span_s, keys))

    def alarms(self) -> Response:
        limit, still_open = _number("limit", ALARMS, 1, MOST_ALARMS), self._store.ledger.open
        latest = {one.latest.alarm_id: one for one in self._reader.alarms(limit=limit)}
        older = [key for key in still_open if key not in latest]
        stored = latest | self._reader.histories(older) if older else latest
        listed = [_up_to(event, stored.get(key)) for key, event in still_open.items()]
        listed += [history for key, history in latest.items() if key not in still_open]
        return _json({"alarms": [views.alarm_details(history) for history in listed]})

    def alarm(self, alarm_id: str) -> Response:
        history = self._history(alarm_id)
        details = dict(views.alarm_details(history))
        if saved := self._saved(history):
            details["waveform"] = {
                "start": rfc3339(saved.start),
                "seconds": saved.seconds,
                "complete": saved.complete,
            }
        return _json(details)

    def alarm_curves(self, alarm_id: str) -> Response:
        history, channel = self._history(alarm_id), _channel()
        saved, event = self._waveform(history), history.latest
        sight = self._board.sights.get((event.machine, event.point))
        parts = sight.spec.parts if sight else Parts()
        key = saved, channel, parts, event.finding

        def curves() -> str:
            # Not yet on the diagnoses' thread, which a slow disk must not hold up.
            samples = soundfile.read(saved.path, dtype="float32", always_2d=True)[0].T
            plot = partial(saved_curves, saved, samples, channel, parts, event.finding)
            return self._curves.get(key, 0, lambda: _text(plot()))

        text = self._stored.get(key, SAVED_CURVES_KEPT_S, curves)
        return Response(text, mimetype="application/json")

    def alarm_waveform(self, alarm_id: str) -> Response:
        saved = self._waveform(self._history(alarm_id))
        name = f"{saved.machine}-{saved.point}-{saved.name}.wav"
        return send_file(saved.path, "audio/wav", as_attachment=True, download_name=name)

    def alarm_label(self, alarm_id: str) -> Response:
        try:
            labels = Labels(**_Label.model_validate_json(_body()).model_dump())
        except ValidationError:
            raise InputError(
                'Send text under "label" and, if you like, under "part" and "load".'
            ) from None
        bearings = {key: sight.spec.parts.bearing for key, sight in self._board.sights.items()}
        try:
            path = label_waveform(self._store.folder, alarm_id, labels, bearings=bearings)
        except OSError as error:
            raise ServiceUnavailable(f"The label cannot be saved: {error.strerror}.") from None
        return _json({"ok": True, "message": f'Added {path} as "{labels.label}".'})

    def command(self) -> Response:
        answer = self._ask(_body(), f"the page at {request.remote_addr}")
        try:
            result = answer.result(COMMAND_PATIENCE_S)
        except futures.TimeoutError:
            raise GatewayTimeout("No answer yet. The command may still be carried out.") from None
        told = views.present(asdict(result) | {"files": result.files or None})
        return _json(told, 200 if result.ok else 400)

    def _sight(self, machine: str, point: str) -> Sight:
        if sight := self._board.sights.get((machine, point)):
            return sight
        raise NotFound(f'This agent watches no point "{point}" on a machine "{machine}".')

    def _history(self, alarm_id: str) -> AlarmHistory:
        latest, stored = self._store.ledger.open.get(alarm_id), self._reader.alarm(alarm_id)
        if history := _up_to(latest, stored) if latest else stored:
            return history
        raise NotFound(f'No alarm has the id "{alarm_id}".')

    def _saved(self, history: AlarmHistory) -> SavedWaveform | None:
        event = history.latest
        return next(iter(self._reader.waveforms(event.machine, event.point, event.alarm_id)), None)

    def _waveform(self, history: AlarmHistory) -> SavedWaveform:
        if saved := self._saved(history):
            return saved
        raise NotFound("No waveform is kept for this alarm.")


def _up_to(latest: Event, stored: AlarmHistory | None) -> AlarmHistory:
    """While the disk takes nothing, an open alarm's latest event is in memory alone."""
    events = stored.events if stored else ()
    return AlarmHistory(events if latest in events else [*events, latest])


def _body() -> str:
    """No form on another page can send this type, and no script without asking first."""
    if request.mimetype != "application/json":
        raise UnsupportedMediaType("Send JSON, with the header Content-Type: application/json.")
    return request.get_data(as_text=True)


def _channel() -> int | None:
    return _number("channel", 0, 0, MOST_CHANNELS) if "channel" in request.args else None


def _number(name: str, usual: int, least: int, most: int) -> int:
    number = request.args.get(name, math.nan, int) if name in request.args else usual
    if not least <= number <= most:
        raise InputError(f"{name} must be a whole number from {least} to {most}.")
    return int(number)


def _text(payload: Payload) -> str:
    return json.dumps(payload, default=vars, separators=(",", ":"), allow_nan=False)


def _json(payload: Payload, status: int = 200) -> Response:
    return Response(_text(payload), status, mimetype="application/json")


def _shared(ration: Ration, key: Hashable, keep_s: float, make: Callable[[], Payload]) -> Response:
    return Response(ration.get(key, keep_s, lambda: _text(make())), mimetype="application/json")
