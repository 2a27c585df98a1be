"""Appliances with the bodies, joints, sites and regions that RoboCasa's fixture classes look up by name."""

from __future__ import annotations

from collections.abc import Callable, Mapping

from placeholders.mjcf import RIGHT_ANGLE, Body, Model, Size, Vector, X, Y, Z

DOOR_HALF_THICKNESS = 0.008
DOOR_GAP = 0.015


def fixture(kind: str, rgb: Vector) -> Model:
    """The placeholder for an entry of the fixture registry called `kind`."""
    shape, size = _KINDS.get(kind, (_block, Size(0.04, 0.04, 0.1)))
    model = Model(size, rgb)
    shape(model.body, size)
    model.body.region("main", size)
    model.frame.site("anchor_site", (0, 0, size.z + 0.021))
    return model


def cabinet_part(name: str, size: Size) -> Model:
    model = Model(size, rgb=None)
    model.body.box(name, size)
    model.body.region("main", size)
    return model


def _block(body: Body, size: Size) -> None:
    body.box("block", size)


def _knob(body: Body, name: str, at: Vector, limit: float = 3.0) -> None:
    body.hinged(name, at, Y, (0, limit)).box(f"{name}_grip", (0.012, 0.012, 0.012))


def _button(body: Body, name: str, at: Vector) -> None:
    body.box(name, (0.015, 0.005, 0.015), at)


def _side_door(body: Body, name: str, case: Size, door: Size, side: int, joint: str | None = None) -> None:
    """Hinged on the left if `side` is -1, and on the right if it is 1."""
    limits = sorted((0, side * RIGHT_ANGLE))
    hinge = body.hinged(name, (side * case.x, -case.y - DOOR_GAP, 0), Z, limits, joint)
    hinge.box(f"{name}_panel", door, (-side * door.x, 0, 0))


def _case_with_drop_door(body: Body, size: Size) -> None:
    body.hollow(size, "front")
    hinge = body.hinged("door", (0, -size.y - DOOR_GAP, -size.z), X, (0, RIGHT_ANGLE))
    hinge.box("door_panel", (size.x, DOOR_HALF_THICKNESS, size.z - 0.01), (0, 0, size.z))


def _rack(body: Body, name: str, case: Size, height: float, half_clearance: float) -> None:
    x, y = case.x - 0.03, case.y - 0.03
    rack = body.sliding(name, (0, 0, height), (0, -1, 0), travel=1.4 * y)
    rack.box(f"{name}_tray", (x, y, 0.004))
    rack.region(name, (x, y, half_clearance), (0, 0, half_clearance + 0.004))


def _stove(body: Body, size: Size) -> None:
    _block(body, size)
    burners = {"front_left": (-1, -1), "front_right": (1, -1), "rear_left": (-1, 1), "rear_right": (1, 1)}
    for place, (name, (across, back)) in enumerate(burners.items()):
        body.site(f"burner_on_{name}", (across * size.x / 2, back * size.y * 0.45, size.z), 0.06, 0.002)
        _knob(body, f"knob_{name}", (0.1 * place - 0.15, 0.02 - size.y, size.z + 0.02))


def _sink(body: Body, size: Size) -> None:
    body.hollow(size, "top")
    body.region("basin", (size.x - 0.02, size.y - 0.02, size.z - 0.01), (0, 0, 0.01))
    rear = size.y - 0.02
    spout = body.hinged("spout", (0, rear, size.z + 0.25), Z, (-RIGHT_ANGLE, RIGHT_ANGLE))
    spout.box("spout_pipe", (0.01, 0.1, 0.01), (0, -0.1, 0))
    spout.site("water", (0, -0.19, -0.2), 0.008, 0.2)
    _knob(body, "handle", (0.1, rear, size.z + 0.05), limit=0.9)
    _knob(body, "handle_temp", (0.15, rear, size.z + 0.05), limit=1.0)


def _microwave(body: Body, size: Size) -> None:
    body.hollow(size, "front")
    body.region("tray", [half - 0.02 for half in size])
    _side_door(body, "door", size, Size(0.8 * size.x, DOOR_HALF_THICKNESS, size.z - 0.01), -1, joint="microjoint")
    for name, height in (("start_button", -0.05), ("stop_button", 0.05)):
        _button(body, name, (size.x - 0.05, -size.y - 0.005, height))


def _coffee_machine(body: Body, size: Size) -> None:
    body.box("tower", (size.x, size.y / 3, size.z), (0, size.y * 2 / 3, 0))
    body.box("drip_tray", (size.x, size.y, 0.01), (0, 0, 0.01 - size.z))
    _button(body, "start_button", (0, size.y / 3 - 0.005, size.z - 0.03))
    body.site("receptacle_place_site", (0, -0.06, 0.02 - size.z))


def _toaster(body: Body, size: Size) -> None:
    body.hollow(size, "top", thickness=0.005)
    lever = body.sliding("lever", (0, -size.y - DOOR_GAP, 0.05), (0, 0, -1), travel=0.08)
    lever.box("lever_grip", (0.02, 0.01, 0.005))
    for slot, across in (("slotL", -0.04), ("slotR", 0.04)):
        body.box(f"{slot}_floor", (0.035, size.y - 0.01, 0.004), (across, 0, 0))
        body.region(slot, (0.035, size.y - 0.01, 0.08), (across, 0, 0.084))


def _oven(body: Body, size: Size) -> None:
    _case_with_drop_door(body, size)
    _rack(body, "rack0", size, -size.z / 2, size.z / 2)
    for name, height in (("knob_time", 0.05), ("knob_temp", 0.0)):
        _knob(body, name, (size.x + DOOR_GAP, -size.y, height))


def _dishwasher(body: Body, size: Size) -> None:
    _case_with_drop_door(body, size)
    _rack(body, "rack0", size, -0.3, 0.15)
    _rack(body, "rack1", size, 0.1, 0.14)


def _kettle(body: Body, size: Size) -> None:
    _block(body, size)
    _knob(body, "lid", (0, 0, size.z + 0.02), limit=1.4)
    _knob(body, "button_lid", (0.04, 0, size.z + 0.02), limit=0.3)
    _knob(body, "switch", (0, -size.y - 0.02, -0.05), limit=0.3)


def _stand_mixer(body: Body, size: Size) -> None:
    body.box("stand", (size.x, size.y, size.z / 2), (0, 0, -size.z / 2))
    head = body.hinged("head", (0, size.y, size.z - 0.04), (-1, 0, 0), (0, 0.8))
    head.box("head_case", (0.05, size.y, 0.04), (0, -size.y, 0))


def _blender(body: Body, size: Size) -> None:
    _block(body, size)
    _button(body, "power_button_main", (0, -size.y - 0.005, -0.1))


def _lid(body: Body, size: Size) -> None:
    body.box("cover", (size.x, size.y, 0.004), (0, 0, 0.004 - size.z))
    body.box("handle", (0.015, 0.015, size.z - 0.004), (0, 0, 0.004))


def _fridge(body: Body, size: Size, left_door: str, compartments: Mapping[str, tuple[float, float]]) -> None:
    """A compartment is given by its centre and half-width."""
    body.hollow(size, "front")
    for level, height in enumerate((-0.25, 0.2, 0.5)):
        body.box(f"board{level}", (size.x - 0.02, size.y - 0.02, 0.005), (0, 0, height - 0.005))
        for name, (centre, half_width) in compartments.items():
            body.region(f"{name}_shelf{level}", (half_width, size.y - 0.03, 0.135), (centre, 0, height + 0.135))
    door = Size(size.x / 2 - 0.003, DOOR_HALF_THICKNESS, size.z - 0.05)
    _side_door(body, "fridge_right_door", size, door, 1)
    _side_door(body, left_door, size, door, -1)


def _wide_fridge(body: Body, size: Size) -> None:
    _fridge(body, size, "fridge_left_door", {"fridge": (0, size.x - 0.03)})


def _fridge_beside_freezer(body: Body, size: Size) -> None:
    compartments = {"fridge": (0.45 * size.x, 0.5 * size.x), "freezer": (-0.52 * size.x, 0.42 * size.x)}
    _fridge(body, size, "freezer_door", compartments)


_FRIDGE = Size(0.42, 0.4, 0.88)
_KINDS: dict[str, tuple[Callable[[Body, Size], None], Size]] = {
    "blender": (_blender, Size(0.1, 0.1, 0.2)),
    "blender_lid": (_lid, Size(0.06, 0.06, 0.02)),
    "coffee_machine": (_coffee_machine, Size(0.1, 0.14, 0.17)),
    "dishwasher": (_dishwasher, Size(0.3, 0.3, 0.44)),
    "electric_kettle": (_kettle, Size(0.08, 0.08, 0.12)),
    "fridge_bottom_freezer": (_wide_fridge, _FRIDGE),
    "fridge_french_door": (_wide_fridge, _FRIDGE),
    "fridge_side_by_side": (_fridge_beside_freezer, _FRIDGE),
    "hood": (_block, Size(0.4, 0.25, 0.3)),
    "microwave": (_microwave, Size(0.38, 0.22, 0.21)),
    "oven": (_oven, Size(0.36, 0.3, 0.35)),
    "sink": (_sink, Size(0.38, 0.26, 0.1)),
    "stand_mixer": (_stand_mixer, Size(0.09, 0.14, 0.16)),
    "stool": (_block, Size(0.2, 0.2, 0.42)),
    "stove": (_stove, Size(0.38, 0.33, 0.46)),
    "stove_wide": (_stove, Size(0.45, 0.35, 0.46)),
    "stovetop": (_stove, Size(0.38, 0.27, 0.02)),
    "toaster": (_toaster, Size(0.09, 0.12, 0.095)),
    "toaster_oven": (_oven, Size(0.22, 0.19, 0.14)),
    "utensil_rack": (_block, Size(0.2, 0.02, 0.15)),
    "window": (_block, Size(0.5, 0.03, 0.5)),
}
