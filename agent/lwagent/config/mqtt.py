"""The `mqtt` section."""

from pydantic import Field, model_validator

from lwagent.config.section import Section

LOOPBACK = "127.0.0.1"


class MqttSettings(Section):
    host: str = Field("localhost", pattern=r"^[\w.:%-]+$")
    port: int = Field(1883, ge=1, le=65535)
    embedded: bool = False

    @model_validator(mode="after")
    def _host_is_usable(self) -> "MqttSettings":
        try:
            self.host.encode("idna")
        except UnicodeError:
            raise ValueError(f'"{self.host}" is not a host name') from None
        if self.host.count(":") == 1:
            raise ValueError("host holds a port. Give that under port")
        if self.embedded and self.host not in ("localhost", LOOPBACK):
            raise ValueError(
                "the embedded broker has no logins, so it serves this board only. "
                "Remove host, or remove embedded and name a real broker"
            )
        return self
