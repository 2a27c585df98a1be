"""Three tasks of one's own. docs/guides/own-tasks.md says how to install such a file as a benchmark."""

from trivet.robocasa365.authoring import Counter, Drawer, Fridge, Goal, Staging, Stove, kitchen_benchmark, task
from trivet.robocasa365.builtin.conditions import (
    Away,
    Either,
    In,
    Inside,
    Lit,
    Moved,
    On,
    OnBurner,
    Open,
    Pinched,
    Shut,
    Upright,
)


@task("opened grasped placed closed")
def lemon_in_drawer(scene: Staging) -> Goal:
    drawer = scene.top_drawer()
    lemon = scene.put(scene.shape("lemon", fits_m=drawer.room_m), scene.counter_by(drawer))
    scene.distract_near(drawer)
    scene.face_beside(drawer)

    drawers = scene.every(Drawer)  # The instruction does not say which, so any will do.
    in_a_drawer = Inside(lemon, drawers)
    return Goal(
        "Put the lemon in a drawer, and close the drawer.",
        handled=[drawer, lemon],
        success=[in_a_drawer, Shut(drawers), Away(lemon)],
        stages=[Moved(drawers), Pinched(lemon), in_a_drawer],
        solve=lambda cook: cook.in_turn(cook.put(lemon, drawer), cook.shut(drawer)),
    )


@task("opened grasped placed closed")
def drink_from_fridge(scene: Staging) -> Goal:
    fridge = scene.fixture(Fridge)
    drink = scene.put_on_shelf(scene.shape("graspable drink"), scene.shelf_of(fridge))
    beside_fridge = scene.counter_by(fridge)
    scene.face(fridge)

    a_door_open = Either(*(Open(door, 0.5) for door in fridge.doors))
    on_worktop = On(drink, scene.every(Counter))
    return Goal(
        f"Take the {drink.label} out of the fridge, stand it on the worktop, and shut the fridge.",
        handled=[fridge, drink],
        success=[on_worktop, Upright(drink), Shut(fridge), Away(drink)],
        stages=[a_door_open, Pinched(drink), on_worktop],
        solve=lambda cook: cook.in_turn(cook.put(drink, beside_fridge), cook.shut(fridge)),
    )


@task("grasped placed_pan placed_food lit")
def start_frying(scene: Staging) -> Goal:
    stove = scene.fixture(Stove)
    burner = scene.rng.choice(stove.burners)
    pan = scene.put(scene.shape("pan"), scene.counter_by(stove))
    food = scene.put(scene.shape("graspable cookable vegetable"), scene.counter_by(stove))
    scene.distract_near(stove)
    scene.face_between(stove, pan)

    on_burner = OnBurner(pan, stove, burner)
    return Goal(
        f"Put the pan on the {burner.label} burner, put the {food.label} in the pan, and light that burner.",
        handled=[pan, food, stove],
        success=[on_burner, In(food, pan), Lit(burner), Away(food), Away(pan)],
        stages=[Pinched(pan), on_burner, In(food, pan)],
        solve=lambda cook: cook.in_turn(
            cook.put(pan, burner),
            cook.put(food, pan),
            cook.light(burner),
        ),
    )


ERRANDS = kitchen_benchmark(
    "errands", "Errands round the kitchen", {lemon_in_drawer: 1200, drink_from_fridge: 1800, start_frying: 1200}
)
