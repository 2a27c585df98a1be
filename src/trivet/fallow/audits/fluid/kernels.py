"""Weakly compressible smoothed-particle hydrodynamics, with the cubic spline as its kernel.

Density is summed afresh on each step, so the volume cannot drift. A wall counts as water at rest that fills all the
space behind it, and its push is the gradient of that share, so it does no work. Walls are free to slip along.
"""

import warp as wp

MOST_NEIGHBOURS = 128


@wp.struct
class Water:
    support_m: float
    """The kernel's reach."""
    clearance_m: float
    sound_m_s: float
    viscosity: float
    """Monaghan's artificial one, without which the particles never stop jostling."""
    volume_m3: float
    """Of one particle."""


@wp.struct
class Cup:
    """An open cylinder, whose pose is at the middle of its underside."""

    radius_m: float
    floor_m: float
    rim_m: float
    wall_m: float


@wp.func
def _weight(q: float) -> float:
    if q < 0.5:
        return 1.0 + 6.0 * q * q * (q - 1.0)
    return 2.0 * (1.0 - q) * (1.0 - q) * (1.0 - q)


@wp.func
def _weight_slope(q: float) -> float:
    if q < 0.5:
        return 6.0 * q * (3.0 * q - 2.0)
    return -6.0 * (1.0 - q) * (1.0 - q)


@wp.func
def _share_behind_wall(distance: float) -> wp.vec2:
    """The kernel's integral over a half-space at this distance, in supports, and its derivative."""
    q = wp.clamp(distance, 0.0, 1.0)
    if q < 0.5:
        share = (((192.0 * q - 288.0) * q * q + 160.0) * q * q - 84.0) * q + 30.0
        return wp.vec2(share, ((1152.0 * q - 1440.0) * q * q + 480.0) * q * q - 84.0) / 60.0
    share = ((((2.0 * q - 9.0) * q + 15.0) * q - 10.0) * q * q + 3.0) * q - 1.0
    return wp.vec2(share, (((12.0 * q - 45.0) * q + 60.0) * q - 30.0) * q * q + 3.0) * (-8.0 / 15.0)


@wp.func
def _from_cup(cup: Cup, pose: wp.transform, part: int, point: wp.vec3) -> wp.vec4:
    """The outward normal of its wall (part 0) or its floor (1), and then the signed distance."""
    local = wp.transform_point(wp.transform_inverse(pose), point)
    radius = wp.max(wp.length(wp.vec2(local[0], local[1])), 1.0e-9)
    low, high = wp.vec2(cup.radius_m, 0.0), wp.vec2(cup.radius_m + cup.wall_m, cup.rim_m)
    if part == 1:
        low, high = wp.vec2(-1.0, 0.0), wp.vec2(cup.radius_m + cup.wall_m, cup.floor_m)
    offset = wp.vec2(radius, local[2]) - (low + high) / 2.0
    beyond = wp.abs(offset) - (high - low) / 2.0
    away = wp.max(beyond, wp.vec2(0.0))
    distance = wp.length(away)
    if distance == 0.0:
        distance = wp.max(beyond[0], beyond[1])
        away = wp.where(beyond[0] > beyond[1], wp.vec2(1.0, 0.0), wp.vec2(0.0, 1.0))
    away = wp.cw_mul(wp.normalize(away), wp.sign(offset))
    normal = wp.transform_vector(pose, wp.vec3(away[0] * local[0] / radius, away[0] * local[1] / radius, away[1]))
    return wp.vec4(normal[0], normal[1], normal[2], distance)


@wp.kernel(enable_backward=False)
def list_neighbours(
    grid: wp.uint64, reach_m: float, positions: wp.array[wp.vec3], neighbours: wp.array2d[int], counts: wp.array[int]
) -> None:
    i = wp.tid()
    count = int(0)  # noqa: UP018, RUF046  (Warp takes a bare literal for a constant.)
    for j in wp.hash_grid_query(grid, positions[i], reach_m):
        if j != i and count < MOST_NEIGHBOURS and wp.length_sq(positions[i] - positions[j]) < reach_m * reach_m:
            neighbours[i, count] = j
            count += 1
    counts[i] = count


@wp.kernel(enable_backward=False)
def find_pressure(
    water: Water,
    cups: wp.array[Cup],
    poses: wp.array2d[wp.transform],
    step: int,
    positions: wp.array[wp.vec3],
    neighbours: wp.array2d[int],
    counts: wp.array[int],
    pressures: wp.array[float],
    wall_gradients: wp.array[wp.vec3],
) -> None:
    """Densities are relative to water's, and `pressures` are over the density squared. Water bears no tension."""
    i = wp.tid()
    here = positions[i]
    per_m, total = 1.0 / water.support_m, float(1.0)  # noqa: UP018
    for k in range(counts[i]):
        total += _weight(wp.min(wp.length(here - positions[neighbours[i, k]]) * per_m, 1.0))
    density, gradient = total * water.volume_m3 * 8.0 / wp.pi * per_m * per_m * per_m, wp.vec3()
    for cup in range(cups.shape[0]):
        for part in range(2):
            wall = _from_cup(cups[cup], poses[step, cup], part, here)
            share = _share_behind_wall(wall[3] * per_m)
            density += share[0]
            gradient += wp.vec3(wall[0], wall[1], wall[2]) * share[1] * per_m
    pressures[i] = water.sound_m_s * water.sound_m_s * wp.max(density - 1.0, 0.0) / (density * density)
    wall_gradients[i] = gradient


@wp.kernel(enable_backward=False)
def move(
    water: Water,
    cups: wp.array[Cup],
    poses: wp.array2d[wp.transform],
    step: int,
    seconds: float,
    gravity: wp.vec3,
    drag_per_s: float,
    positions: wp.array[wp.vec3],
    velocities: wp.array[wp.vec3],
    neighbours: wp.array2d[int],
    counts: wp.array[int],
    pressures: wp.array[float],
    wall_gradients: wp.array[wp.vec3],
    new_positions: wp.array[wp.vec3],
    new_velocities: wp.array[wp.vec3],
) -> None:
    i = wp.tid()
    here = positions[i]
    velocity = velocities[i]
    per_m, push = 1.0 / water.support_m, wp.vec3()
    damping = water.viscosity * water.sound_m_s * water.support_m / 2.0
    for k in range(counts[i]):
        j = neighbours[i, k]
        offset = here - positions[j]
        squared = wp.length_sq(offset) + 1.0e-12
        if squared < water.support_m * water.support_m:
            distance = wp.sqrt(squared)
            closing = wp.min(wp.dot(velocity - velocities[j], offset), 0.0) / (squared + 0.0025 / (per_m * per_m))
            push -= offset * (
                (pressures[i] + pressures[j] - damping * closing) * _weight_slope(distance * per_m) / distance
            )
    push *= water.volume_m3 * 8.0 / wp.pi * per_m * per_m * per_m * per_m
    velocity += (gravity + push - pressures[i] * wall_gradients[i] - drag_per_s * velocity) * seconds
    there = here + velocity * seconds
    # A lone drop has no pressure, so it would pass through a thin wall.
    if wp.length_sq(wall_gradients[i]) > 0.0:
        for cup in range(cups.shape[0]):
            for part in range(2):
                wall = _from_cup(cups[cup], poses[step + 1, cup], part, there)
                lift = wp.vec3(wall[0], wall[1], wall[2]) * wp.max(water.clearance_m - wall[3], 0.0)
                there += lift
                velocity += lift / seconds
    new_positions[i] = there
    new_velocities[i] = velocity
