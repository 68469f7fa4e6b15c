"""What Prometheus scrapes, in base units as its naming rules ask."""

from collections import Counter
from collections.abc import Iterator, Sequence

from prometheus_client import CollectorRegistry, Metric, ProcessCollector
from prometheus_client.core import CounterMetricFamily, GaugeMetricFamily, InfoMetricFamily
from prometheus_client.registry import Collector

from lwagent.store.ledger import Ledger
from lwagent.values.payloads import event_payload
from lwagent.values.signal import STANDARD_GRAVITY_M_S2 as G
from lwagent.values.verdict import Health
from lwagent.web.board import Board, Sight
from lwagent.web.views import facts

POINT = "machine", "point"
ALARM = *POINT, "severity", "fault", "state"
# By the payload's key: the metric's name, the factor to its unit, and its help.
READINGS = {
    "velocity_mm_s": ("velocity_meters_per_second", 1e-3, "RMS velocity in the ISO band."),
    "rms_g": ("acceleration_rms_meters_per_second_squared", G, "RMS acceleration."),
    "peak_g": ("acceleration_peak_meters_per_second_squared", G, "Peak acceleration."),
    "envelope_g": ("envelope_meters_per_second_squared", G, "RMS swing of the envelope."),
    "rms": ("uncalibrated_rms", 1, "RMS in the sensor's own unit."),
    "crest": ("crest_factor", 1, "Peak over RMS."),
    "kurtosis": ("kurtosis", 1, "Spikiness; 3 for Gaussian noise."),
    "rpm": ("shaft_speed_hertz", 1 / 60, "Turns a second."),
    "anomaly_score": ("anomaly_score", 1, "Distance from the baseline; 1 is the limit of normal."),
    "baseline_progress": ("baseline_progress_ratio", 1, "How much of the baseline is learned."),
    "confidence": ("confidence_ratio", 1, "Confidence in the fault's name."),
}
TELEMETRY = {
    "windows_total": ("windows_total", 1, "Windows classified."),
    "dropped_samples_total": ("dropped_samples_total", 1, "Samples lost to overflow or overload."),
    "broker_connected": ("broker_connected", 1, "1 while the agent has its broker."),
    "outbox_messages": ("outbox_messages", 1, "Events that the broker has not acknowledged."),
    "store_mb": ("store_size_bytes", 1e6, "What the store takes on its disk."),
    "temperature_c": ("board_temperature_celsius", 1, "The hottest thermal zone."),
}
STAGES = {
    "latency": "From a window's last sample to its result",
    "preprocess": "A window's time in the front end",
    "inference": "A window's time in the graph",
    "publish": "From a verdict until it is written to the broker",
}


def metrics_registry(board: Board, ledger: Ledger) -> CollectorRegistry:
    registry = CollectorRegistry()
    ProcessCollector(registry=registry)
    registry.register(_Agent(board, ledger))
    return registry


class _Agent(Collector):
    def __init__(self, board: Board, ledger: Ledger) -> None:
        self._board, self._ledger = board, ledger

    def collect(self) -> Iterator[Metric]:
        board, sights = self._board, list(self._board.sights.values())
        yield InfoMetricFamily(
            "lwagent_agent", "The agent, and where its models run.", facts(board)
        )
        ages = _gauge("state_age_seconds", "Time since the point's last verdict.", POINT)
        for sight in sights:
            ages.add_metric(sight.spec.key, sight.age_s)
        yield ages
        # A scrape stamps each value with its own time, which would make an old one look new.
        yield from _verdicts([sight for sight in sights if not sight.stale])
        yield self._alarms()
        if not board.stalled:
            yield from self._telemetry()

    def _alarms(self) -> Metric:
        alarms = _gauge("open_alarms", "Alarms that have not cleared.", ALARM)
        payloads = map(event_payload, self._ledger.open.values())
        counts = Counter(tuple(str(payload[label]) for label in ALARM) for payload in payloads)
        for labels, count in counts.items():
            alarms.add_metric(labels, count)
        return alarms

    def _telemetry(self) -> Iterator[Metric]:
        told = self._board.telemetry
        for key, (name, factor, meaning) in TELEMETRY.items():
            if isinstance(value := told.get(key), int | float):
                kind = CounterMetricFamily if name.endswith("_total") else GaugeMetricFamily
                yield kind(f"lwagent_{name}", meaning, factor * value)
        if "store" in told:
            meaning = "1 while the store can't keep all that it should."
            yield GaugeMetricFamily("lwagent_store_degraded", meaning, told["store"] != "ok")
        for stage, meaning in STAGES.items():
            times = _gauge(f"{stage}_seconds", f"{meaning}, over the last 5 s.", ["percentile"])
            for rank in ("50", "99"):
                if isinstance(ms := told.get(f"{stage}_ms_p{rank}"), float):
                    times.add_metric([rank], ms / 1000)
            yield times


def _verdicts(sights: Sequence[Sight]) -> Iterator[Metric]:
    healths = _gauge("health", "1 for the point's health, 0 for the others.", [*POINT, "health"])
    faults = InfoMetricFamily("lwagent_fault", "The point's fault.", labels=POINT)
    for sight in sights:
        for health in Health:
            healths.add_metric([*sight.spec.key, health.value], sight.state.health is health)
        if sight.state.fault:
            faults.add_metric(sight.spec.key, {"fault": sight.state.fault})
    yield from (healths, faults)
    for key, (name, factor, meaning) in READINGS.items():
        reading = _gauge(name, meaning, POINT)
        for sight in sights:
            if key in sight.state.readings:
                reading.add_metric(sight.spec.key, factor * float(sight.state.readings[key]))
        yield reading


def _gauge(name: str, meaning: str, labels: Sequence[str]) -> GaugeMetricFamily:
    return GaugeMetricFamily(f"lwagent_{name}", meaning, labels=labels)
