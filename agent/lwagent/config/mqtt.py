"""The `mqtt` section. A password may be typed anywhere in it, so its errors quote no value."""

import ipaddress
import os
import ssl
from pathlib import Path
from typing import Annotated, Literal, NoReturn

from pydantic import (
    AfterValidator,
    Field,
    field_validator,
    model_validator,
)

from lwagent.config.passwords import DiscreetSection, PasswordFile, opening, password_in
from lwagent.config.section import RelativePath, switched

LOOPBACK = "127.0.0.1"
PORT, TLS_PORT = 1883, 8883
PASSWORD_CREDENTIAL = "mqtt-password"


def _checked_pem_file(path: Path) -> Path:
    if "-----BEGIN" in str(path):
        raise ValueError("this takes the path of a file, not its content")
    opening(path, path)
    return path


PemFile = Annotated[RelativePath, AfterValidator(_checked_pem_file)]


class TlsSettings(DiscreetSection):
    ca_file: PemFile | None = None
    cert_file: PemFile | None = None
    key_file: PemFile | None = None

    def context(self) -> ssl.SSLContext:
        """From the files as they are now. It checks the broker's certificate and host name."""
        # Not the default context: from Python 3.13 on, it refuses most home-made authorities.
        context = ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT)
        context.verify_flags |= ssl.VERIFY_X509_PARTIAL_CHAIN
        try:
            if self.ca_file:
                context.load_verify_locations(_checked_pem_file(self.ca_file))
            else:
                context.load_default_certs()
        except ssl.SSLError:
            raise ValueError(f"{self.ca_file} holds no certificate in PEM format") from None
        if self.cert_file:
            _load_identity(context, self.cert_file, self.key_file or self.cert_file)
        return context

    @model_validator(mode="after")
    def _files_are_usable(self) -> "TlsSettings":
        if self.key_file and not self.cert_file:
            raise ValueError("a key file needs its certificate. Give the cert file too")
        self.context()
        return self


def _load_identity(context: ssl.SSLContext, certificate: Path, key: Path) -> None:
    def refuse_passphrase() -> NoReturn:
        raise ValueError(f"{key} is encrypted. Save it without a passphrase, with openssl pkey")

    try:
        context.load_cert_chain(
            _checked_pem_file(certificate), _checked_pem_file(key), refuse_passphrase
        )
    except ssl.SSLError as error:
        if error.reason in ("KEY_VALUES_MISMATCH", "NO_CERTIFICATE_ASSIGNED"):
            raise ValueError(
                f"the key in {key} does not fit the certificate in {certificate}. "
                "Use the key that the certificate was issued for"
            ) from None
        raise ValueError(
            f"expected a certificate in {certificate} and its key in {key}, in PEM format "
            f"({error.reason or 'one is not there'})"
        ) from None


class MqttSettings(DiscreetSection):
    host: str = "localhost"
    port: int = Field(PORT, ge=1, le=65535)
    embedded: bool = False
    tls: TlsSettings | Literal[False] = False
    user: str | None = Field(None, min_length=1, max_length=1024)
    password_file: PasswordFile | None = None
    commands: bool = False

    @property
    def address(self) -> tuple[str, int]:
        return LOOPBACK if self.embedded else self.host, self.port

    @property
    def on_this_board(self) -> bool:
        return self.host in ("localhost", LOOPBACK, "::1")

    def password(self) -> bytes | None:
        """Read at each call and never kept, so that settings are safe to show."""
        if self.password_file:
            return password_in(self.password_file)
        if self.user and (folder := os.environ.get("CREDENTIALS_DIRECTORY")):
            credential = Path(folder, PASSWORD_CREDENTIAL)
            return password_in(credential) if credential.exists() else None
        return None

    @model_validator(mode="before")
    @classmethod
    def _tls_in_short(cls, given: object) -> object:
        """`tls: true` is `tls: {}`, and so is a bare `tls:`, which must not mean plain text."""
        if not isinstance(given, dict) or "tls" not in given:
            return given
        tls = {} if given["tls"] is None else switched(given["tls"], "tls", TlsSettings)
        port = given.get("port")
        return given | {"tls": tls, "port": TLS_PORT if port is None and tls is not False else port}

    @field_validator("host")
    @classmethod
    def _host_alone(cls, host: str) -> str:
        if "/" in host or "@" in host:
            raise ValueError(
                "expected a host name or an address, not a URL. "
                "Give the port, TLS and the login by themselves"
            )
        if host.count(":") == 1:
            raise ValueError("host holds a port. Give that by itself")
        try:
            if ":" in host:
                return str(ipaddress.IPv6Address(host))
            if host.encode("idna").translate(None, b"._-").isalnum():
                return host
        except ValueError:
            pass
        raise ValueError("expected a host name or an address, and nothing else")

    @model_validator(mode="after")
    def _keys_agree(self) -> "MqttSettings":
        if self.embedded and (not self.on_this_board or self.tls or self.user):
            raise ValueError(
                "the embedded broker has no logins and no TLS, so it serves this board only. "
                "Remove host, user and tls, or remove embedded and name a real broker"
            )
        if self.password_file and not self.user:
            raise ValueError("a password file needs a user. Give one too")
        self.password()
        return self
