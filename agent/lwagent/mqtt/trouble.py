"""What keeps a client from its broker, and what to do about it."""

import ssl

from paho.mqtt.reasoncodes import ReasonCode

from lwagent.config.mqtt import MqttSettings
from lwagent.mqtt.client import tls_cause


class BrokerError(Exception):
    def __init__(self, cause: str, mend: str = "") -> None:
        """`cause` ends the sentence "The broker at host:port ...".

        `mend` has each setting's key in braces, since a file and a command spell it differently.
        """
        super().__init__(cause)
        self.cause, self.mend = cause, mend


def unreachable(settings: MqttSettings, error: OSError) -> BrokerError:
    if isinstance(error, ssl.SSLCertVerificationError):
        return BrokerError(
            f"failed the certificate check: {error.verify_message.rstrip('.')}",
            "Check {host}, {ca_file} and this board's clock.",
        )
    if settings.tls and (cause := _handshake_failure(error)):
        return BrokerError(
            f"failed the TLS handshake: {cause}",
            "Check that {port} speaks TLS, and whether it wants {cert_file}.",
        )
    return BrokerError(f"cannot be reached: {error.strerror or 'timed out'}")


def _handshake_failure(error: OSError) -> str | None:
    """A port without TLS may also reset the line, or wait for the rest of an MQTT packet."""
    if isinstance(error, ssl.SSLError):
        return tls_cause(error)
    if isinstance(error, ConnectionResetError):
        return error.strerror
    return "timed out" if isinstance(error, TimeoutError) and "handshake" in str(error) else None


def unanswered(settings: MqttSettings, parting_words: str) -> BrokerError:
    if not settings.tls:
        return BrokerError("does not answer in MQTT", "Check {port}, and whether it wants TLS.")
    return BrokerError(
        f"broke off: {parting_words}" if parting_words else "does not answer in MQTT",
        "Check that it gets a client certificate it trusts, if it asks.",
    )


def refused(settings: MqttSettings, reason: ReasonCode) -> BrokerError:
    if str(reason) not in ("Not authorized", "Bad user name or password"):
        return BrokerError(f"refused the connection: {reason}")
    if not settings.user:
        return BrokerError(
            f"refused the login without a user: {reason}", "Set {user} and {password_file}."
        )
    # What follows a colon may be a password, typed as for curl.
    user = settings.user.partition(":")[0]
    return BrokerError(f'refused the login of "{user}": {reason}', "Check {user} and {password}.")


def odd(error: Exception) -> BrokerError:
    return BrokerError(f"caused {error!r}")


def lost(parting_words: str) -> BrokerError:
    mend = "Give each agent its own name." if parting_words == "Session taken over" else ""
    return BrokerError(f"closed the connection{parting_words and ': '}{parting_words}", mend)
