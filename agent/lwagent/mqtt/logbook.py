"""How a link is doing, in words: each thing by name, and once."""

import logging
import math
import time
from collections.abc import Mapping

from paho.mqtt.reasoncodes import ReasonCode

from lwagent.config.mqtt import PASSWORD_CREDENTIAL, MqttSettings, TlsSettings
from lwagent.mqtt.trouble import BrokerError

log = logging.getLogger(__name__)

# A connection that comes and goes is told of this seldom. One that stays away is told of once.
REPEAT_S = 60
KEYS = {
    **{key: f"mqtt.{key}" for key in MqttSettings.model_fields},
    **{key: f"mqtt.tls.{key}" for key in TlsSettings.model_fields},
    "password": f"the password, in mqtt.password_file or the credential {PASSWORD_CREDENTIAL}",
}


class Logbook:
    def __init__(
        self,
        settings: MqttSettings,
        names: Mapping[str, str] = KEYS,
        quiet: bool = False,
        purpose: str = "",
    ) -> None:
        """`names` has what the user calls each setting. A quiet one writes nothing to the log.

        `purpose` tells a second link to a broker from the first.
        """
        self.broker = f"{settings.host}:{settings.port}" + (purpose and f" (for {purpose})")
        self._names, self._quiet = names, quiet
        self.outage = ""
        """Why the last connection, or try for one, failed. Empty again once there is one."""
        self._cautions: dict[str, str] = {}
        self._last = ""
        self._told_in_this_outage: set[str] = set()
        self._told_at: dict[str, float] = {}

    @property
    def complaint(self) -> str:
        """The outage, or else the latest thing that is still wrong. Any thread may ask."""
        return self.outage or next(reversed(self._cautions.copy().values()), "")

    def caution(self, words: str) -> None:
        """Of something that lasts, though the link is up. Keys in braces are as in a mend."""
        self._begin(words, words.format_map(self._names))

    def connected(self, how: str) -> None:
        if how != self._last:
            self._log(logging.INFO, f"Connected to the broker at {self.broker} with {how}")
        self.outage, self._last = "", how
        self._told_in_this_outage.clear()

    def failed(self, error: BrokerError) -> None:
        now, cause, mend = time.monotonic(), error.cause, error.mend.format_map(self._names)
        self.outage = f"The broker at {self.broker} {cause}. {mend}".rstrip()
        lately = now - self._told_at.get(cause, -math.inf) < REPEAT_S
        if not lately and cause not in self._told_in_this_outage:
            self._told_in_this_outage.add(cause)
            self._log(logging.WARNING, f"{self.outage} Retrying.")
            self._last, self._told_at[cause] = cause, now

    def answered(self, request: str, topic: str, reason: ReasonCode) -> None:
        """`request` is "publish" or "subscription"."""
        what = f"a {request} to {topic}"
        if reason.is_failure:
            denial = f"The broker at {self.broker} denied {what}: {reason}."
            self._begin(what, f"{denial} Allow it in the broker's ACL.")
        elif self._cautions.pop(what, None):
            self._log(logging.INFO, f"The broker at {self.broker} now allows {what}")

    def _begin(self, subject: str, caution: str) -> None:
        if subject not in self._cautions:
            self._cautions[subject] = caution
            self._log(logging.WARNING, caution)

    def _log(self, level: int, sentence: str) -> None:
        if not self._quiet:
            log.log(level, sentence)
