"""How far one image is from another."""

import contextlib

import numpy as np

from trivet.render.gl import GlRenderer


def psnr_db(ours, theirs):
    error = np.mean((ours.rgb - theirs.rgb.astype(float)) ** 2)
    return 10 * np.log10(255**2 / max(error, 1e-9))


def share_within_a_millimetre(ours, theirs):
    return np.isclose(ours.depth, theirs.depth, rtol=0, atol=1e-3).mean()


def everything(renderer, data, camera="eye", height=120, width=160):
    return renderer.render(data, camera, height, width, depth=True, segmentation=True)


def plain_gl(model):
    return contextlib.closing(GlRenderer(model, effects=False))


def assert_alike(ours, theirs, least_psnr_db):
    assert psnr_db(ours, theirs) >= least_psnr_db
    assert share_within_a_millimetre(ours, theirs) >= 0.99
    assert (ours.segmentation == theirs.segmentation).mean() >= 0.99


def assert_same(ours, theirs):
    for layer in ("rgb", "depth", "segmentation"):
        np.testing.assert_array_equal(getattr(ours, layer), getattr(theirs, layer))
