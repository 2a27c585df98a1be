"""What `raster` promises by itself. `test_against_gl` compares its pictures with MuJoCo's."""

import mujoco
import numpy as np
import pytest
from scipy.spatial.transform import Rotation

from tests.render.comparing import assert_same, everything
from tests.render.scenes import STILL_LIFE, build, scene
from trivet.contract.errors import UsageError
from trivet.render.lens import fixed_camera, lens_of
from trivet.render.raster.renderer import RasterRenderer
from trivet.render.renderer import check_renderer, create_renderer

FLAT_LIGHT = '<visual><headlight ambient="1 1 1" diffuse="0 0 0" specular="0 0 0"/></visual>'


def fresh(model, data, **size):
    return everything(RasterRenderer(model), data, **size)


def test_depth_and_segmentation_agree_with_mujocos_ray_caster():
    model, data = build(
        """<geom type="plane" size="2 2 .1"/><geom type="box" size=".25 .15 .2" pos="-.4 0 .3" euler="10 20 30"/>
        <geom type="mesh" mesh="ring" pos=".3 -.3 .3" euler="40 0 0"/><geom type="mesh" mesh="wedge" pos=".7 .6 .3"/>"""
    )
    image, lens = fresh(model, data, height=45, width=61), lens_of(model, fixed_camera(model, "eye"), 45, 61)
    depth, geoms, hit = np.empty((45, 61)), np.empty((45, 61), int), np.zeros(1, np.int32)
    for y, x in np.ndindex(45, 61):
        ray = (x + 0.5 - lens.centre_x) / lens.focal_x, (lens.centre_y - y - 0.5) / lens.focal_y, -1
        direction = data.cam_xmat[0].reshape(3, 3) @ ray
        distance = mujoco.mj_ray(model, data, data.cam_xpos[0], direction, None, True, -1, hit)
        depth[y, x], geoms[y, x] = distance if distance >= 0 else np.inf, hit[0]
    assert set(geoms.flat) == {-1, 0, 1, 2, 3}
    assert (image.segmentation == geoms).mean() > 0.998
    assert np.isclose(image.depth, depth, rtol=0, atol=1e-4).mean() > 0.998


@pytest.mark.parametrize(("height", "width"), [(1, 1), (3, 70), (97, 131), (20, 2500)])
def test_a_closed_room_has_no_cracks_and_glass_no_seams(height, width):
    """Every wall crosses the near plane in some view, and the ball's triangles would show if they overlapped."""
    sizes = {"{} 0 0": ".1 3 3", "0 {} 0": "3 .1 3", "0 0 {}": "3 3 .1"}
    walls = "".join(
        f'<geom type="box" size="{size}" pos="{at.format(side)}" rgba="1 0 0 1"/>'
        for at, size in sizes.items()
        for side in (-3, 3)
    )
    model, data = build(walls + '<geom size="1" pos="0 .5 0" rgba="0 1 0 .4"/>', FLAT_LIGHT)
    model.cam_fovy[0] = 70 * height / width
    renderer, rng = RasterRenderer(model), np.random.default_rng(0)
    for _ in range(12):
        model.cam_quat[0] = Rotation.random(random_state=rng).as_quat()
        mujoco.mj_forward(model, data)
        image = everything(renderer, data, height=height, width=width)
        assert image.rgb.shape == (height, width, 3)
        assert (image.segmentation >= 0).all()
        assert (image.rgb[image.segmentation < 6] == (255, 0, 0)).all()
        np.testing.assert_allclose(image.rgb[image.segmentation == 6] - np.array([92, 163, 0]), 0, atol=1)


@pytest.mark.parametrize("name", ["transparency", "cube_textures", "sky_and_haze", "near_plane"])
def test_an_image_does_not_depend_on_the_frames_before_it(name):
    model, data = scene(name)
    used, start, rng = RasterRenderer(model), model.cam_pos.copy(), np.random.default_rng(0)
    for size in [(120, 160), (31, 50), (120, 160)]:
        model.cam_pos[:] = start + rng.normal(0, 0.3, 3)
        mujoco.mj_forward(model, data)
        used.render(data, "eye", *size)
    model.cam_pos[:] = start
    mujoco.mj_forward(model, data)
    expected = fresh(model, data)
    assert_same(everything(used, data), expected)
    np.testing.assert_array_equal(used.render(data, "eye", 120, 160).rgb, expected.rgb)


def test_an_image_is_the_callers_and_the_state_is_untouched():
    model, data = scene("transparency")
    renderer, poses = RasterRenderer(model), data.geom_xpos.copy()
    first = everything(renderer, data)
    np.testing.assert_array_equal(data.geom_xpos, poses)
    expected = fresh(model, data)
    data.geom_xpos[:] += 0.2
    assert (everything(renderer, data).rgb != first.rgb).any()
    assert_same(first, expected)


@pytest.mark.parametrize(
    ("array", "index", "value"),
    [
        ("geom_rgba", 2, (0, 0, 1, 1)),
        ("geom_rgba", 2, (0, 0, 1, 0.5)),
        ("geom_size", 2, (0.1, 0, 0)),
        ("geom_group", 2, 3),
        ("mat_rgba", 0, (1, 0, 0, 1)),
        ("mat_emission", 0, 0.3),
        ("light_diffuse", 0, (0.9, 0, 0)),
        ("light_active", 0, False),
        ("cam_fovy", 0, 60),
    ],
)
def test_it_follows_changes_to_the_model(array, index, value):
    model, data = scene("primitives")
    renderer = RasterRenderer(model)
    before = everything(renderer, data)
    getattr(model, array)[index] = value
    after = everything(renderer, data)
    assert (after.rgb != before.rgb).any(axis=2).mean() > 0.005
    assert_same(after, fresh(model, data))


def test_an_alpha_of_zero_hides_a_geom():
    model, data = build(STILL_LIFE + '<geom name="ball" size=".4" pos="0 -1 .7"/>', '<statistic extent="4"/>')
    renderer = RasterRenderer(model)
    assert model.geom("ball").id in everything(renderer, data).segmentation
    model.geom("ball").rgba[3] = 0
    assert_same(everything(renderer, data), fresh(*build(STILL_LIFE, '<statistic extent="4"/>')))


def test_memory_grows_for_a_deep_stack_of_glass_and_a_crowd_of_triangles():
    panes = "".join(f'<geom type="box" size="9 .001 9" pos="0 {k / 50 - 1} 0" rgba="0 1 0 .02"/>' for k in range(10))
    crowd = "".join(f'<geom type="mesh" mesh="ring" pos="0 {k / 1000} .3" rgba="1 0 0 1"/>' for k in range(80))
    image = fresh(*build(panes + crowd, FLAT_LIGHT))
    assert (image.segmentation == 0).all()
    assert image.rgb[..., 0].max() == pytest.approx(255 * 0.98**20, abs=6)
    assert image.rgb[..., 1].min() == pytest.approx(255 * (1 - 0.98**20), abs=6)
    assert np.ptp(image.rgb[..., 1]) == 0


def test_poses_that_are_not_numbers_do_no_harm():
    model, data = scene("transparency")
    renderer, poses, expected = RasterRenderer(model), data.geom_xpos.copy(), fresh(model, data)
    for bad in (np.nan, np.inf, 1e30):
        data.geom_xpos[1:] = bad
        assert set(everything(renderer, data).segmentation.flat) == {-1, 0}
    data.geom_xpos[:] = poses
    assert_same(everything(renderer, data), expected)


def test_an_empty_model_is_black():
    model = mujoco.MjModel.from_xml_string('<mujoco><worldbody><camera name="eye"/></worldbody></mujoco>')
    data = mujoco.MjData(model)
    mujoco.mj_forward(model, data)
    image = fresh(model, data)
    assert not image.rgb.any()
    assert np.isinf(image.depth).all()
    assert (image.segmentation == -1).all()


def test_mistakes_are_named():
    model, data = scene("primitives")
    renderer = create_renderer("raster", model)
    with pytest.raises(UsageError, match="eye"):
        renderer.render(data, "eyes", 8, 8)
    with pytest.raises(UsageError, match="from 1 to 4096"):
        renderer.render(data, "eye", 0, 8)
    with pytest.raises(ValueError, match="another model"):
        renderer.render(scene("height_field")[1], "eye", 8, 8)
    with pytest.raises(UsageError, match="raster"):
        check_renderer("rastor")
