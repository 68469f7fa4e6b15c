"""Costly answers are made one at a time and shared, so that more browsers make no more work."""

import time
from collections.abc import Callable, Hashable
from concurrent.futures import CancelledError
from functools import partial
from typing import NamedTuple

from werkzeug.exceptions import ServiceUnavailable

from lwagent.web.site import Submit

# Of one core, for all the answers that are asked for again and again.
CPU_SHARE = 0.05
LONGEST_S = 60.0
MOST_KEPT = 64
STOPPING = "The agent is stopping."


class _Kept(NamedTuple):
    answer: str
    until: float
    cost_s: float


class Ration:
    def __init__(self, submit: Submit) -> None:
        """`submit` leads to a single thread."""
        self._submit = submit
        self._kept: dict[Hashable, _Kept] = {}

    def get(self, key: Hashable, keep_s: float, make: Callable[[], str]) -> str:
        """An answer serves for `keep_s`, or longer where the board is too slow for that."""
        try:
            answer = self._submit(partial(self._get, key, keep_s, make))
        except RuntimeError:
            raise ServiceUnavailable(STOPPING) from None
        try:
            return answer.result()
        except CancelledError:
            raise ServiceUnavailable(STOPPING) from None

    def _get(self, key: Hashable, keep_s: float, make: Callable[[], str]) -> str:
        now = time.monotonic()
        self._kept = {key: kept for key, kept in self._kept.items() if now < kept.until}
        if key not in self._kept:
            if len(self._kept) >= MOST_KEPT:
                del self._kept[next(iter(self._kept))]
            began = time.thread_time()
            answer, cost_s = make(), time.thread_time() - began
            round_s = cost_s + sum(kept.cost_s for kept in self._kept.values())
            keep_s = min(max(keep_s, round_s / CPU_SHARE), LONGEST_S)
            self._kept[key] = _Kept(answer, time.monotonic() + keep_s, cost_s)
        return self._kept[key].answer
