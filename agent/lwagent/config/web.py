"""The `web` section."""

import re
from contextlib import suppress
from ipaddress import ip_address
from typing import Annotated

from pydantic import BeforeValidator, Field, field_validator, model_validator

from lwagent.config.mqtt import LOOPBACK
from lwagent.config.passwords import DiscreetSection, PasswordFile, password_in
from lwagent.config.section import listed

# Nothing slows down someone who guesses, so the password must.
LEAST_PASSWORD_BYTES = 12


def _host_name(name: str) -> str:
    """As a browser spells it, but for the brackets round an IPv6 address."""
    with suppress(ValueError):
        return str(ip_address(name.strip("[]")))
    if not re.fullmatch(r"[\w.-]+", name, re.ASCII):
        raise ValueError("expected host names or addresses, without http://, a port or a *")
    return name.lower()


class WebSettings(DiscreetSection):
    host: str = LOOPBACK
    port: int = Field(8080, ge=1, le=65535)
    password_file: PasswordFile | None = None
    names: Annotated[tuple[str, ...], BeforeValidator(listed)] = ()
    """What browsers may call the board, beside its own name and addresses."""

    @property
    def on_loopback(self) -> bool:
        return ip_address(self.host).is_loopback

    @property
    def url(self) -> str:
        host = f"[{self.host}]" if ":" in self.host else self.host
        return f"http://{host}:{self.port}/"

    def password(self) -> bytes | None:
        """Read at each call. A ValueError if it is short, or missing where one is needed."""
        password = password_in(self.password_file) if self.password_file else None
        if password is None and not self.on_loopback:
            raise ValueError(
                "this host opens the page to the network, which takes a password. "
                "Put one in a file and name that under password_file, or remove host"
            )
        if password and len(password) < LEAST_PASSWORD_BYTES:
            raise ValueError(
                f"the password is too short. Use {LEAST_PASSWORD_BYTES} characters or more"
            )
        return password

    @field_validator("host")
    @classmethod
    def _address(cls, host: str) -> str:
        try:
            return LOOPBACK if host.lower() == "localhost" else str(ip_address(host))
        except ValueError:
            raise ValueError(
                "expected an address of this board, or 0.0.0.0 for all of them"
            ) from None

    @field_validator("names")
    @classmethod
    def _names_alone(cls, names: tuple[str, ...]) -> tuple[str, ...]:
        return tuple(map(_host_name, names))

    @model_validator(mode="after")
    def _guarded(self) -> "WebSettings":
        self.password()
        return self
