"""An event as text, from which its alarm can be carried on."""

import json
from collections.abc import Iterable
from contextlib import suppress

from lwagent.values.verdict import Event, EventKind, Finding, Health, Phase

_WITHOUT_NAN = json.JSONDecoder(parse_constant=lambda _: None)


def event_text(event: Event) -> str:
    """Strict JSON, though a finding may hold numpy's numbers, or NaN."""
    text = json.dumps(
        vars(event) | {"finding": vars(event.finding)}, default=lambda number: number.item()
    )
    return json.dumps(_WITHOUT_NAN.decode(text))


def events_from(texts: Iterable[str]) -> list[Event]:
    """Without any that the disk has garbled."""
    events = []
    for text in texts:
        with suppress(ValueError, KeyError, TypeError):
            fields = json.loads(text)
            finding = fields["finding"] | {"health": Health(fields["finding"]["health"])}
            typed = {"kind": EventKind(fields["kind"]), "phase": Phase(fields["phase"])}
            events.append(Event(**fields | typed | {"finding": Finding(**finding)}))
    return events
