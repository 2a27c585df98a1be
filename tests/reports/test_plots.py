import numpy as np
import pytest

from trivet.reports.plots import POINTS, plot_data


@pytest.mark.parametrize("rows", [1, 2, POINTS, POINTS + 1, 319, 2401])
def test_an_impact_of_one_step_survives_at_its_own_time(rows):
    for step in np.random.default_rng(rows).integers(rows, size=20):
        force = np.zeros(rows)
        force[step] = 123
        (plot,) = plot_data({"contact_force_n": force})
        values = plot["lines"][0]["values"]
        assert len(values) == min(rows, POINTS)
        assert max(values) == 123
        assert np.argmax(values) == pytest.approx(step / max(rows - 1, 1) * (len(values) - 1), abs=0.51)


def test_columns_are_named_and_end_on_their_final_values():
    water = np.linspace([500, 0, 0, 0], [297.5, 0, 200, 2.5], 1000)
    (plot,) = plot_data({"water_g": water, "joint_targets": water})
    assert {line["name"]: line["values"][-1] for line in plot["lines"]} == {
        "In the jug": 297.5,
        "In flight": 0,
        "Delivered": 200,
        "Spilled": 2.5,
    }


def test_a_simulation_that_blew_up_leaves_gaps():
    (plot,) = plot_data({"tracking_error_m": np.array([0.001, np.nan, np.inf]), "water_g": np.empty((0, 4))})
    assert (plot["unit"], plot["lines"][0]["values"]) == ("mm", [1.0, None, None])
