"""A thread for each sensor, and the one queue through which they reach the processing loop."""

import logging
import queue
import threading
from collections.abc import Sequence
from contextlib import suppress

from lwagent.daemon.plant import Sensor
from lwagent.values.signal import Block, Outage

log = logging.getLogger(__name__)

# A full queue makes the sources wait, and they drop and count what they can't hold.
BLOCKS_A_SENSOR = 8
PATIENCE_S = 0.1


class Inbox:
    def __init__(self, sensors: Sequence[Sensor]) -> None:
        self._queue: queue.Queue[Block | Outage] = queue.Queue(BLOCKS_A_SENSOR * len(sensors))
        self._stop = threading.Event()
        self._threads = [
            threading.Thread(target=self._carry, args=(sensor,), name=sensor.name, daemon=True)
            for sensor in sensors
        ]
        for thread in self._threads:
            thread.start()

    def take(self) -> list[Block | Outage]:
        """All that has come, after a short wait for the first."""
        try:
            first = self._queue.get(timeout=PATIENCE_S)
        except queue.Empty:
            return []
        return [first, *(self._queue.get_nowait() for _ in range(self._queue.qsize()))]

    def close(self) -> None:
        self._stop.set()
        for thread in self._threads:
            thread.join()

    def _carry(self, sensor: Sensor) -> None:
        try:
            for delivery in sensor.source.stream(sensor.block_frames, self._stop):
                if isinstance(delivery, Outage):
                    log.warning('Sensor "%s": %s', sensor.name, delivery.reason)
                self._put(delivery)
        except Exception as error:
            # One sensor's failure must not end the watch over the others.
            log.exception('Sensor "%s" failed', sensor.name)
            self._put(Outage(sensor.name, f"its reader failed with {error!r}"))

    def _put(self, delivery: Block | Outage) -> None:
        while not self._stop.is_set():
            with suppress(queue.Full):
                return self._queue.put(delivery, timeout=PATIENCE_S)
        return None
