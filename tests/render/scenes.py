"""Small scenes, each of which leans on one part of a renderer. Each has a camera called "eye"."""

import functools

import mujoco
import numpy as np

EYE = '<camera name="eye" pos="0.3 -2 1.3" xyaxes="1 0.15 0 -0.075 0.5 0.9" {}/>'
SUN = '<light type="directional" dir="-0.4 0.5 -1" diffuse="0.5 0.5 0.45"/>'
FLOOR = '<geom type="plane" size="2 2 0.1" material="tiles"/>'
WEDGE = 'vertex="-.2 -.2 0  .2 -.2 0  .2 .2 0  -.2 .2 0  0.05 0 .4"'

ASSETS = f"""
<texture name="checks" type="2d" builtin="checker" width="128" height="128" rgb1=".9 .9 .8" rgb2=".2 .3 .5"/>
<material name="tiles" texture="checks" texrepeat="3 3" texuniform="true"/>
<material name="flat" texture="picture" texrepeat="2 1"/>
<material name="flat_uniform" texture="picture" texrepeat="5 3" texuniform="true"/>
<material name="srgb" texture="srgb"/>
<material name="cube" texture="cube"/>
<material name="cube_uniform" texture="cube" texuniform="true"/>
<material name="one_face" texture="one_face"/>
<material name="stencil" texture="stencil" rgba="1 1 1 0.9"/>
<material name="gloss" specular="1" shininess="0.15" rgba="0.5 0.1 0.1 1"/>
<material name="glow" emission="0.7" specular="0" rgba="1 0.6 0.1 1"/>
<mesh name="wedge" {WEDGE}/>
<mesh name="mapped" {WEDGE} texcoord="0 0 2 0 2 1 0 1 .5 .5" face="0 1 4 1 2 4 2 3 4 3 0 4 0 2 1 0 3 2"/>
<mesh name="ring" builtin="supertorus" params="24 0.35 1 1" scale="0.2 0.2 0.2"/>
<hfield name="hills" nrow="4" ncol="5" size="0.9 0.6 0.4 0.1" elevation="0 1 0 2 1  3 5 1 0 2  1 0 4 6 0  2 1 0 3 5"/>
"""
SKY = """<asset><texture type="skybox" builtin="gradient" rgb1=".2 .4 .9" rgb2=".9 .5 .2" width="64" height="64"/>
</asset><visual><rgba haze="0.8 0.9 0.7 1"/></visual>"""


def shapes(look):
    """One geom of every kind. `look` is their attributes, or a function from a geom's number to its own."""
    kinds = [
        'type="box" size=".25 .15 .2" pos="-.65 -.3 .25" euler="10 20 30"',
        'type="sphere" size=".22" pos="0 -.4 .25"',
        'type="capsule" size=".12 .2" pos=".65 -.3 .3" euler="40 30 0"',
        'type="cylinder" size=".2 .25" pos="-.7 .5 .45" euler="30 -20 0"',
        'type="ellipsoid" size=".3 .15 .22" pos="0 .5 .6" euler="0 30 20"',
        'type="mesh" mesh="wedge" pos=".7 .6 .3"',
        'type="mesh" mesh="ring" pos="-.25 .1 .3" euler="40 0 0"',
    ]
    return "".join(f"<geom {kind} {look(n) if callable(look) else look}/>" for n, kind in enumerate(kinds))


def _colours(alpha):
    return lambda n: f'rgba="{0.9 - 0.1 * n} {0.2 + 0.35 * (n % 3)} {0.2 + 0.7 * (n % 2)} {alpha}"'


COLOURED = shapes(_colours(1))
STILL_LIFE = SUN + FLOOR + COLOURED
WORLDS = {
    "primitives": STILL_LIFE,
    "headlight_only": COLOURED,
    "no_lights": COLOURED,
    "spot_lights": COLOURED
    + """<light pos="-1 -1 2" dir=".5 .5 -1" cutoff="33" exponent="4" diffuse=".9 .5 .3" ambient=".1 .1 .1"/>
    <light pos="1 0 1.5" dir="0 0 -1" cutoff="70" attenuation=".3 .2 .3" diffuse=".2 .5 .9"/>
    <light pos="0 0 3" diffuse="1 1 1" active="false"/>
    <geom type="box" size="2 2 .05" pos="0 0 -.05"/><geom type="box" size="2 .05 1" pos="0 1.2 1"/>""",
    "specular_and_emission": SUN + FLOOR + shapes(lambda n: f'material="{"glow" if n % 3 == 2 else "gloss"}"'),
    "flat_textures": SUN + shapes('material="flat"') + '<geom type="plane" size="1.5 1 .2" material="flat"/>',
    "uniform_flat_textures": SUN + shapes('material="flat_uniform"'),
    "srgb_texture": SUN + shapes('material="srgb"'),
    "cube_textures": SUN + shapes('material="cube"'),
    "uniform_cube_textures": SUN + shapes('material="cube_uniform"'),
    "cube_of_one_face": SUN + shapes('material="one_face"') + '<geom type="box" size="2 1 .01" material="one_face"/>',
    "texture_coordinates": SUN
    + "".join(
        f'<geom type="mesh" mesh="mapped" material="flat" pos="{x} -1 .6" euler="0 0 {x * 99}"/>' for x in (-0.1, 0.4)
    ),
    "height_field": SUN + '<geom type="hfield" hfield="hills" material="flat" euler="0 0 25"/>',
    "transparency": SUN
    + FLOOR
    + shapes(_colours(0.35))
    + '<geom type="box" size=".5 .01 .3" pos="0 -.9 .6" material="stencil"/>',
    "plane_from_behind": STILL_LIFE
    + '<geom type="plane" size=".5 .3 .1" pos="0 -.9 .7" euler="-90 0 0" rgba="1 0 0 1"/>',
    "infinite_plane": SUN + COLOURED + '<geom type="plane" size="0 0 1" pos="7 3 0" material="tiles"/>',
    "sky_and_haze": SUN + COLOURED + '<geom type="plane" size="0 0 1" material="tiles"/>',
    "sky": SUN + COLOURED,
    "near_plane": STILL_LIFE
    + """<geom type="box" size=".04 1 .04" pos=".2 -2 1.15" euler="-20 0 0" material="cube"/>
    <geom type="sphere" size=".1" pos=".36 -1.75 1.2" rgba="0 1 0 1"/>
    <geom type="box" size="30 30 .1" pos="0 0 -.2" material="flat_uniform"/>""",
    "orthographic": STILL_LIFE,
    "intrinsics": STILL_LIFE,
    "hidden_geoms": STILL_LIFE
    + """<geom size=".4" pos="0 -1 .7" group="3"/><geom size=".4" pos=".3 -1 .7" rgba="1 0 0 0"/>
    <geom size=".1" pos="0 -.8 .7" group="2"/><site size=".3" pos="0 -1 .8"/>""",
}
SETTINGS = {
    "no_lights": '<visual><headlight active="0"/></visual>',
    "sky_and_haze": SKY + '<statistic extent="0.5"/>',
    "sky": SKY,
    "near_plane": '<statistic extent="2"/><visual><map znear="0.1"/></visual>',
}
LENSES = {
    "orthographic": 'projection="orthographic" fovy="1.8"',
    "intrinsics": 'resolution="160 120" sensorsize=".0064 .0048" focalpixel="150 120" principalpixel="15 -9"',
    "sky_and_haze": 'fovy="85"',
    "sky": 'fovy="100"',
    "infinite_plane": 'fovy="85"',
}


def scene(name):
    """A new model and its data."""
    return build(WORLDS[name], SETTINGS.get(name, ""), LENSES.get(name, ""))


def build(world, settings="", lens=""):
    spec = mujoco.MjSpec.from_string(
        f"<mujoco>{settings}<asset>{ASSETS}</asset><worldbody>{EYE.format(lens)}{world}</worldbody></mujoco>"
    )
    flat, cube = mujoco.mjtTexture.mjTEXTURE_2D, mujoco.mjtTexture.mjTEXTURE_CUBE
    for name, kind, pixels in [
        ("picture", flat, _picture(90, 150, 3)),
        ("srgb", flat, _picture(64, 64, 3)),
        ("stencil", flat, _picture(32, 64, 4)),
        ("cube", cube, _picture(6 * 64, 64, 3)),
        ("one_face", cube, _picture(256, 256, 3)),
    ]:
        height, width, channels = pixels.shape
        texture = spec.add_texture(name=name, type=kind, height=height, width=width, nchannel=channels)
        texture.data = pixels.tobytes()
    spec.texture("srgb").colorspace = mujoco.mjtColorSpace.mjCOLORSPACE_SRGB
    model = spec.compile()
    data = mujoco.MjData(model)
    mujoco.mj_forward(model, data)
    return model, data


@functools.cache
def _picture(height, width, channels):
    """Patches of colour with no symmetry, so that a flipped or shifted texture shows."""
    patches = np.random.default_rng(height).integers(40, 256, (height // 16 + 1, width // 16 + 1, channels), np.uint8)
    return patches.repeat(16, axis=0).repeat(16, axis=1)[:height, :width]
