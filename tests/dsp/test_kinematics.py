from dataclasses import astuple

import pytest

from lwagent.dsp.kinematics import BearingGeometry, bearing_orders


@pytest.mark.parametrize(
    ("geometry", "published"),
    [
        pytest.param(BearingGeometry(9, 0.3126, 1.537), (3.585, 5.415, 2.357, 0.3983), id="6205"),
        pytest.param(BearingGeometry(8, 0.2656, 1.122), (3.053, 4.947, 1.994, 0.3816), id="6203"),
    ],
)
def test_common_bearings_have_their_published_orders(geometry, published):
    assert astuple(bearing_orders(geometry)) == pytest.approx(published, rel=3e-4)


def test_the_cage_of_a_thrust_bearing_turns_at_half_speed_and_both_races_are_struck_alike():
    orders = bearing_orders(BearingGeometry(12, 5.0, 40.0, contact_angle_deg=90))
    assert astuple(orders) == pytest.approx((6.0, 6.0, 4.0, 0.5))


@pytest.mark.parametrize(
    ("geometry", "named"),
    [
        ((2, 8.0, 39.0), "3 balls"),
        ((9, 39.0, 8.0), "ball_diameter"),
        ((9, float("nan"), 39.0), "ball_diameter"),
        ((9, 8.0, 39.0, 120), "contact_angle_deg"),
    ],
)
def test_a_bearing_that_cannot_be_built_is_refused(geometry, named):
    with pytest.raises(ValueError, match=named):
        BearingGeometry(*geometry)
