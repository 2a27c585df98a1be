"""Films the expert for the README: `python tools/animation.py`."""

from pathlib import Path

from PIL import Image

from trivet.contract.benchmark import SimulatorOptions
from trivet.contract.environment import EpisodeId
from trivet.contract.values import Action
from trivet.robocasa365.builtin.simulator import BuiltinSimulator

EPISODES = {"CloseBlenderLid": 1, "OpenCabinet": 3, "PickPlaceCounterToStove": 0}
FRAMES, WIDTH, HEIGHT = 70, 300, 260


def film(task: str, index: int) -> list[Image.Image]:
    simulator = BuiltinSimulator()
    environment = simulator.open(task, SimulatorOptions(renderer="raster"))
    environment.reset(EpisodeId(task=task, split="pretrain", seed=0, index=index))
    expert = simulator.expert(environment)
    while isinstance(action := expert(), Action) and not environment.step(action):
        pass
    series = environment.evidence().series
    rows = [frame * (len(series["qpos"]) - 1) // (FRAMES - 1) for frame in range(FRAMES)]
    frames = environment.film(series, "overview", 3 * HEIGHT, 3 * WIDTH, rows)
    return [Image.fromarray(frame).reduce(3) for frame in frames]


if __name__ == "__main__":
    strips = [Image.new("RGB", (len(EPISODES) * (WIDTH + 4) - 4, HEIGHT), "white") for _ in range(FRAMES)]
    for column, episode in enumerate(EPISODES.items()):
        for strip, frame in zip(strips, film(*episode), strict=True):
            strip.paste(frame, (column * (WIDTH + 4), 0))
    path = Path(__file__).parents[1] / "docs" / "images" / "expert.webp"
    strips[0].save(path, save_all=True, append_images=strips[1:], duration=110, loop=0, quality=60)
