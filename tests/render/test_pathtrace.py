import sys

import numpy as np
import pytest

from tests.render.comparing import assert_same, everything
from tests.render.scenes import LENSES, build
from trivet.contract.errors import UsageError
from trivet.render.renderer import check_renderer, create_renderer

SIZE = {"height": 30, "width": 40}
FLOOR = '<geom type="plane" size="5 5 1" rgba=".7 .7 .7 1"/>'
SUN = '<light type="directional" dir="1 0 -1" diffuse=".7 .7 .7"/>'
DIM = '<visual><headlight ambient=".1 .1 .1" diffuse="0 0 0" specular="0 0 0"/></visual>'


def both(model, data):
    return [everything(create_renderer(name, model), data, **SIZE) for name in ("pathtrace", "raster")]


@pytest.mark.parametrize("lens", ["", LENSES["intrinsics"], LENSES["orthographic"]])
def test_things_appear_where_depth_and_segmentation_put_them(lens):
    balls = '<geom size=".3" pos="-.5 0 .3" rgba="1 0 0 1"/><geom size=".3" pos=".5 .3 .6" rgba="0 0 1 1"/>'
    traced, plain = both(*build(FLOOR + balls, lens=lens))
    np.testing.assert_array_equal(traced.depth, plain.depth)
    np.testing.assert_array_equal(traced.segmentation, plain.segmentation)
    for geom, channel in ((1, 0), (2, 2)):
        coloured, there = traced.rgb[..., channel] > 1.8 * traced.rgb[..., 1], traced.segmentation == geom
        assert (coloured & there).sum() > 0.75 * (coloured | there).sum()
    assert traced.rgb.mean() == pytest.approx(plain.rgb.mean(), rel=0.05)


def test_a_slab_casts_a_shadow_and_a_glass_one_less():
    def darkest_floor(alpha):
        slab = f'<geom type="box" size=".3 .4 .01" pos="-.5 0 .6" rgba="1 1 1 {alpha}"/>'
        floors = [image.rgb[image.segmentation == 0] for image in both(*build(SUN + FLOOR + slab, DIM))]
        return [np.percentile(floor, 2) / np.median(floor) for floor in floors]

    (solid, unshadowed), (glass, _) = darkest_floor(1), darkest_floor(0.3)
    assert solid < 0.6 < glass < 0.95 < unshadowed


@pytest.mark.parametrize("material", ["flat", "cube"])
def test_textures_lie_as_they_do_in_raster(material):
    images = both(*build(f'<geom type="box" size=".5 .5 .5" pos="0 -.5 .4" euler="0 0 30" material="{material}"/>'))
    traced, plain = (image.rgb[images[1].segmentation == 0].astype(float) for image in images)
    hues = [(rgb - rgb.mean(axis=1, keepdims=True)).ravel() for rgb in (traced, plain)]
    assert np.corrcoef(*hues)[0, 1] > 0.8


def test_a_closed_room_is_lit_and_a_frame_repeats():
    """Traced as they stand, a directional light and the ambient one would stop at the ceiling."""
    axes = ["1 0 0", "-1 0 0", "0 1 0", "0 -1 0", "0 0 1", "0 0 -1"]
    places = ["-3 0 0", "3 0 0", "0 -3 0", "0 3 0", "0 0 0", "0 0 3"]
    room = "".join(
        f'<geom type="plane" size="3 3 6" zaxis="{z}" pos="{at}"/>' for z, at in zip(axes, places, strict=True)
    )
    glowing = '<geom size=".1" pos="0 0 .1" material="glow"/>'
    model, data = build(SUN + room + glowing, DIM + '<statistic center="0 0 1"/>')
    renderer = create_renderer("pathtrace", model)
    first = everything(renderer, data, height=15, width=20)
    walls = first.rgb[first.segmentation < 6]
    assert np.percentile(walls, 5) > 30
    assert walls[:, 2].mean() > 0.8 * walls[:, 0].mean(), "The orange ball should not be the only lamp."
    data.geom_xpos[-1] = 0.5, 0, 1
    renderer.render(data, "eye", 8, 8)
    data.geom_xpos[-1] = 0, 0, 0.1
    assert_same(everything(renderer, data, height=15, width=20), first)


def test_a_missing_extra_names_the_install_command(monkeypatch):
    monkeypatch.setitem(sys.modules, "pyoidn", None)
    with pytest.raises(UsageError, match=r"pip install .*\[pathtrace\]"):
        check_renderer("pathtrace")
