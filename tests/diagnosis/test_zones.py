import pytest

from lwagent.diagnosis.zones import zones_for


@pytest.mark.parametrize(
    ("power_kw", "mounting", "limits"),
    [
        (15, "flexible", (0.71, 1.8, 4.5)),
        (30, "rigid", (1.4, 2.8, 4.5)),
        (300, "flexible", (2.3, 4.5, 7.1)),
        (301, "rigid", (2.3, 4.5, 7.1)),
        (900, "flexible", (3.5, 7.1, 11)),
    ],
)
def test_zones_change_just_above_the_standards_limits(power_kw, mounting, limits):
    zones = zones_for(power_kw, mounting)
    assert [zones.of(limit) + zones.of(limit + 0.01) for limit in limits] == ["AB", "BC", "CD"]
