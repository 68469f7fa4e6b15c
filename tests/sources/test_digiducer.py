import pytest

from lwagent.sources.digiducer import full_scale

ACCELEROMETER = "333D01 10123453300065000200131"
INTERFACE = "485B39 201234508388610419430200131"
ALSA_SUFFIX = ": USB Audio (hw:1,0)"


def test_an_accelerometers_name_gives_the_makers_855400_over_sensitivity():
    scale = full_scale(ACCELEROMETER + ALSA_SUFFIX)
    assert scale.unit == "g"
    assert scale.per_channel == pytest.approx((855400 / 33000, 855400 / 65000), rel=1e-5)


def test_an_interfaces_name_gives_volts():
    scale = full_scale("The Modal Shop " + INTERFACE + ALSA_SUFFIX)
    assert scale.unit == "V"
    assert scale.per_channel == pytest.approx((10, 20), rel=1e-5)


def test_format_3_counts_per_50_millivolts():
    scale = full_scale(INTERFACE.replace(" 2", " 3"))
    assert scale.per_channel == pytest.approx((0.5, 1), rel=1e-5)


@pytest.mark.parametrize(("name", "date_starts"), [(ACCELEROMETER, 24), (INTERFACE, 28)])
@pytest.mark.parametrize("suffix", ["", ALSA_SUFFIX])
def test_a_name_cut_off_anywhere_gives_the_right_scale_or_none(name, date_starts, suffix):
    for length in range(len(name)):
        expected = full_scale(name) if length >= date_starts else None
        assert full_scale(name[:length] + suffix) == expected


@pytest.mark.parametrize(
    "name",
    [
        "Scarlett 2i2 USB: Audio (hw:2,0)",
        "333D01 90123453300065000200131",
        "333D01 10123450000065000200131",
    ],
)
def test_another_make_an_unknown_format_and_a_zero_sensitivity_give_no_scale(name):
    assert full_scale(name) is None
