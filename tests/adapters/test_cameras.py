import dataclasses

import numpy as np
import pytest
from PIL import Image

from tests.adapters.support import FALLOW, fallow_observation, robocasa_observation, shown
from trivet import (
    Camera,
    CameraAxes,
    CameraCalibration,
    CameraOrientation,
    ChannelOrder,
    Frame,
    ImageFit,
    ImageLayout,
    Interpolation,
    MissingDepth,
    Modality,
    Normalization,
)
from trivet.adapters.resizing import resize
from trivet.contract.errors import IncompatiblePolicyError

MOBILE = robocasa_observation(np.random.default_rng(0))
FIXED = fallow_observation(np.random.default_rng(0))
FLIPS = dict(zip(CameraOrientation, [(), (0,), (1,), (0, 1)], strict=True))


def seen(observation=FIXED, name="fixed", **fields):
    camera = Camera(name="eye", source=name, **fields)
    observation = shown(observation, FALLOW, cameras=(camera,))
    assert list(observation.sensors) == ["eye"]
    camera.validate_value(observation.sensors["eye"])
    assert observation.sensors["eye"].flags.c_contiguous
    return observation.sensors["eye"], observation.cameras["eye"]


@pytest.mark.parametrize("orientation", CameraOrientation)
@pytest.mark.parametrize("order", ChannelOrder)
@pytest.mark.parametrize("layout", ImageLayout)
def test_flips_channel_orders_and_layouts_combine(orientation, order, layout):
    expected = np.flip(FIXED.sensors["fixed"], FLIPS[orientation] + (2,) * (order is ChannelOrder.BGR))
    expected = np.moveaxis(expected, 2, 0) if layout is ImageLayout.CHW else expected
    image, _ = seen(shape=expected.shape, orientation=orientation, channel_order=order, layout=layout)
    assert np.array_equal(image, expected)


def test_floating_point_colours():
    original = FIXED.sensors["fixed"].astype(np.float32)
    assert np.array_equal(seen(shape=(240, 320, 3), dtype="float32")[0], original / 255)
    signed, _ = seen(shape=(240, 320, 3), dtype=np.float32, value_range=(-1, 1))
    np.testing.assert_allclose(signed, original / 127.5 - 1, atol=1e-6)
    mean, std = (0.485, 0.456, 0.406), (0.229, 0.224, 0.225)
    image, _ = seen(shape=(3, 240, 320), layout="chw", dtype="float32", normalization=Normalization(mean=mean, std=std))
    np.testing.assert_allclose(np.moveaxis(image, 0, 2), (original / 255 - mean) / std, atol=1e-5)


@pytest.mark.parametrize("interpolation", Interpolation)
def test_resizing_is_pillows(interpolation):
    expected = Image.fromarray(FIXED.sensors["fixed"]).resize((100, 90), getattr(Image, interpolation.name))
    assert np.array_equal(seen(shape=(90, 100, 3), interpolation=interpolation)[0], expected)


@pytest.mark.parametrize("interpolation", Interpolation)
def test_any_size_has_pillows_pixels_even_at_the_sharpest_edges(interpolation):
    rng = np.random.default_rng(0)
    for _ in range(40):
        old, (height, width) = rng.integers(1, 100, 2), rng.integers(1, 100, 2).tolist()
        image = np.where(
            rng.random((*old, 3)) < 0.5, rng.choice([0, 255], (*old, 3)), rng.integers(256, size=(*old, 3))
        )
        image = image.astype(np.uint8)[::-1]
        expected = Image.fromarray(image).resize((width, height), getattr(Image, interpolation.name))
        assert np.array_equal(resize(image, height, width, interpolation), expected)


def test_padding_centres_the_whole_picture_on_black():
    expected = Image.new("RGB", (224, 224))
    expected.paste(Image.fromarray(FIXED.sensors["fixed"]).resize((224, 168), Image.BILINEAR), (0, 28))
    assert np.array_equal(seen(shape=(224, 224, 3), fit=ImageFit.PAD)[0], expected)


def test_cropping_keeps_the_centre():
    original = FIXED.sensors["fixed"]
    assert np.array_equal(seen(shape=(240, 240, 3), fit=ImageFit.CROP)[0], original[:, 40:280])
    assert np.array_equal(seen(shape=(120, 160, 3), crop=0.5)[0], original[60:180, 80:240])


def test_a_camera_takes_the_first_of_its_sources_that_the_benchmark_has():
    camera = Camera(name="scene", source=("agentview_left", "fixed"), shape=(256, 256, 3))
    assert shown(MOBILE, cameras=(camera,)).sensors["scene"] is MOBILE.sensors["agentview_left"]
    assert shown(FIXED, FALLOW, cameras=(camera,)).sensors["scene"].shape == (256, 256, 3)


def test_depth_is_never_blended_and_its_holes_take_the_declared_value():
    depth = FIXED.sensors["fixed_depth"].copy()
    depth[:100] = 0
    observation = dataclasses.replace(FIXED, sensors={"fixed_depth": depth})
    fields = {"dtype": "float32", "modality": Modality.DEPTH, "missing_depth": MissingDepth.INFINITY}
    image, _ = seen(observation, "fixed_depth", shape=(80, 64, 1), **fields)
    expected = depth[1::3, 2::5, None]
    assert np.array_equal(image, np.where(expected == 0, np.inf, expected))
    assert not depth[:100].any(), "the benchmark's own image must stay as it was"


@pytest.mark.parametrize("orientation", CameraOrientation)
@pytest.mark.parametrize("fit", ImageFit)
def test_intrinsics_still_project_a_point_onto_its_image(orientation, fit):
    fx, fy, cx, cy = FIXED.cameras["fixed"]["intrinsics"]
    picture = np.zeros((240, 320, 3), np.uint8)
    picture[70:90, 190:210] = 255
    ray = ((200 - cx) / fx, (80 - cy) / fy)
    observation = dataclasses.replace(FIXED, sensors={"fixed": picture})
    image, calibration = seen(observation, shape=(151, 128, 3), fit=fit, crop=0.91, orientation=orientation)
    centre = (np.indices(image.shape[:2]) + 0.5).reshape(2, -1) @ image[..., 0].ravel() / image[..., 0].sum()
    fx, fy, cx, cy = calibration["intrinsics"]
    np.testing.assert_allclose([fy * ray[1] + cy, fx * ray[0] + cx], centre, atol=0.05)


def test_a_calibration_in_other_axes_and_another_frame():
    asked = CameraCalibration(axes=CameraAxes.OPENGL, frame=Frame.BASE)
    _, calibration = seen(shape=(240, 320, 3), calibration=asked)
    expected = FIXED.cameras["fixed"]["world_from_camera"] @ np.diag([1, -1, -1, 1])
    np.testing.assert_allclose(calibration["world_from_camera"], expected)
    expected[:3, 3] -= FALLOW.world_from_base[:3]
    np.testing.assert_allclose(calibration["base_from_camera"], expected)


def test_a_declared_lens_must_be_the_converted_images():
    lens = FALLOW.cameras[0].calibration.intrinsics
    seen(shape=(120, 160, 3), calibration=CameraCalibration(intrinsics=lens.scaled(0.5, 0.5)))
    with pytest.raises(IncompatiblePolicyError, match="needs a lens"):
        seen(shape=(120, 160, 3), calibration=CameraCalibration(intrinsics=lens))
