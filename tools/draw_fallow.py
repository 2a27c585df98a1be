"""Draws the expert at work on Fallow's five tasks, and what its cameras deliver: `python tools/draw_fallow.py`."""

from contextlib import closing
from pathlib import Path

import matplotlib
import numpy as np
from PIL import Image, ImageDraw

from trivet import Action, EpisodeId, Observation, SimulatorOptions
from trivet.catalog.registry import find_benchmark, find_simulator

SHEET = Path(__file__).parents[1] / "docs" / "images" / "fallow.jpg"
STEPS = {"lid": 140, "pan": 110, "drawer": 260, "pour": 250, "oven": 215}
"""The moment that is shown of each task."""
WIDTH, HEIGHT, GAP, COLUMNS = 480, 360, 4, 3
CAMERAS = ("fixed", "fixed_depth", "wrist", "wrist_depth")


def moment(task: str) -> tuple[Image.Image, Observation]:
    simulator = find_simulator(find_benchmark("fallow"), "builtin")
    with closing(simulator.open(task, SimulatorOptions(renderer="raster"))) as environment:
        environment.reset(EpisodeId(task=task, split="heldout", seed=0, index=0))
        expert = simulator.expert(environment)
        for _ in range(STEPS[task]):
            action = expert()
            assert isinstance(action, Action)
            environment.step(action)
        observation = environment.observe(CAMERAS)
        (frame,) = environment.film(environment.evidence().series, "overview", 3 * HEIGHT, 3 * WIDTH, [STEPS[task]])
    return Image.fromarray(frame).reduce(3), observation


def cameras(observation: Observation) -> Image.Image:
    """Depth is coloured from its nearest reading to its farthest, and black where there is none."""
    images = [observation.sensors[name] for name in CAMERAS]
    for index in (1, 3):
        metres = np.ma.masked_equal(images[index], 0)
        images[index] = matplotlib.colormaps["viridis_r"]((metres - metres.min()) / np.ptp(metres), bytes=True)[..., :3]
    return Image.fromarray(np.vstack([np.hstack(images[:2]), np.hstack(images[2:])])).resize((WIDTH, HEIGHT))


if __name__ == "__main__":
    moments = {task: moment(task) for task in STEPS}
    tiles = {task: picture for task, (picture, _) in moments.items()} | {"cameras": cameras(moments["pour"][1])}
    sheet = Image.new("RGB", (COLUMNS * (WIDTH + GAP) - GAP, 2 * (HEIGHT + GAP) - GAP), "white")
    for index, (name, tile) in enumerate(tiles.items()):
        pen = ImageDraw.Draw(tile)
        pen.rounded_rectangle((8, 8, 28 + pen.textlength(name, font_size=18), 37), 5, "white")
        pen.text((18, 12), name, "black", font_size=18)
        sheet.paste(tile, (index % COLUMNS * (WIDTH + GAP), index // COLUMNS * (HEIGHT + GAP)))
    sheet.save(SHEET, quality=82, optimize=True)
