"""Arranges the viewer's window."""

from __future__ import annotations

from collections.abc import Sequence

import rerun as rr
import rerun.blueprint as rrb
from numpy.typing import ArrayLike

TIMELINE = "step"


def layout(
    pictures: Sequence[list[str]], plots: Sequence[str], viewpoint: tuple[ArrayLike, ArrayLike] | None, fps: float
) -> rrb.Blueprint:
    """`pictures` are the paths of images, and `plots` the titles of curves."""
    eye = rrb.EyeControls3D(position=viewpoint[0], look_target=viewpoint[1], eye_up=(0, 0, 1)) if viewpoint else None
    scene = rrb.Spatial3DView(origin="world", name="Scene", eye_controls=eye, line_grid=False)
    images = [rrb.Spatial2DView(origin=rr.new_entity_path(list(path)), name=path[-1]) for path in pictures]
    curves = [
        rrb.TimeSeriesView(origin=rr.new_entity_path(["plots", title]), name=title, plot_legend=rrb.Corner2D.RightTop)
        for title in plots
    ]
    words = rrb.Tabs(
        rrb.TextLogView(
            origin="events", name="Events", columns=rrb.TextLogColumns(text_log_columns=["LogLevel", "Body"])
        ),
        rrb.TextDocumentView(origin="about", name="Episode"),
        rrb.TextDocumentView(origin="inputs/words", name="Policy's other inputs"),
    )
    left = rrb.Vertical(scene, *[rrb.Horizontal(*images)] * bool(images), row_shares=[3, 1][: 1 + bool(images)])
    right = rrb.Vertical(
        rrb.Grid(*curves, grid_columns=2),
        rrb.StateTimelineView(origin="stage", name="Stage reached"),
        words,
        row_shares=[7, 1.5, 3],
    )
    return rrb.Blueprint(
        rrb.Horizontal(left, right),
        rrb.BlueprintPanel(state="collapsed"),
        rrb.SelectionPanel(state="collapsed"),
        rrb.TimePanel(state="collapsed", timeline=TIMELINE, fps=fps),
    )
