"""A sensor that the board sees as a sound card."""

from typing import Annotated, Literal

from pydantic import BeforeValidator, Field, PositiveFloat, PositiveInt, model_validator

from lwagent.config.section import Section, listed

OneOrMore = Annotated[tuple[PositiveFloat, ...], Field(min_length=1), BeforeValidator(listed)]


class AudioSettings(Section):
    type: Literal["audio"]
    device: str = Field(min_length=1)
    """The input's name, or a part of it that no other input has."""
    rate: PositiveInt = 48000
    channels: PositiveInt | None = None
    sensitivity_mv_per_g: OneOrMore | None = None
    """One number for all channels, or one for each."""
    full_scale_volts: PositiveFloat | None = None
    """The peak voltage that gives a sample of 1.0."""
    scale: PositiveFloat | None = None
    """The g that give a sample of 1.0."""

    @model_validator(mode="after")
    def _calibration_adds_up(self) -> "AudioSettings":
        # A sensitivity alone may be whole: some interfaces carry their volts in their name.
        sensitivities = self.sensitivity_mv_per_g or ()
        if self.scale and (sensitivities or self.full_scale_volts):
            raise ValueError(
                "the sensor is calibrated twice. "
                "Keep either scale, or sensitivity_mv_per_g with full_scale_volts"
            )
        if self.full_scale_volts and not sensitivities:
            raise ValueError(
                "full_scale_volts alone cannot turn volts into g. "
                "Add sensitivity_mv_per_g from the accelerometer's calibration sheet"
            )
        if self.channels and len(sensitivities) not in (0, 1, self.channels):
            raise ValueError(
                f"sensitivity_mv_per_g has {len(sensitivities)} numbers, but channels is "
                f"{self.channels}. Give one number, or one for each channel"
            )
        return self
