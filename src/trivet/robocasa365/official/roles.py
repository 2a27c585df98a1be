"""Which of RoboCasa's objects and fixtures plays each part in a task's rule."""

from __future__ import annotations

import functools
from collections.abc import Callable

from trivet.robocasa365.official.fixtures import (
    OfficialBlender,
    OfficialCoffeeMachine,
    OfficialDrawer,
    OfficialKettle,
    OfficialMicrowave,
    OfficialSink,
    OfficialStove,
    OfficialToaster,
)
from trivet.robocasa365.official.scene import OfficialScene
from trivet.robocasa365.rules import atomic, cooking, serving, storing, washing
from trivet.robocasa365.rules.rule import Rule
from trivet.sim.pose import Pose


def rule_in(scene: OfficialScene, task: str) -> Rule:
    finders: tuple[Callable[[OfficialScene, str], Rule | None], ...] = (_atomic, _cooking, _serving, _storing, _washing)
    return next(rule for find in finders if (rule := find(scene, task)))


def target_stance(scene: OfficialScene) -> Pose:
    """Of NavigateKitchen."""
    return Pose.at(scene.choices["target_pos"], scene.choices["target_ori"][2])


def _atomic(scene: OfficialScene, task: str) -> Rule | None:
    items, fixture, appliance = scene.items, scene.fixture, scene.appliance
    match task:
        case "CloseBlenderLid":
            blender = appliance("blender", OfficialBlender)
            return atomic.close_blender_lid(items[blender.lid_name], blender)
        case "CloseFridge":
            return atomic.close_fridge(fixture("fxtr").doors)
        case "CloseToasterOvenDoor":
            return atomic.close_toaster_oven_door(fixture("toaster_oven").doors)
        case "CoffeeSetupMug":
            return atomic.coffee_setup_mug(items["obj"], appliance("coffee_machine", OfficialCoffeeMachine))
        case "NavigateKitchen":
            return atomic.navigate_kitchen(target_stance(scene))
        case "OpenCabinet":
            return atomic.open_cabinet(fixture("fxtr").doors)
        case "OpenDrawer":
            return atomic.open_drawer(appliance("drawer", OfficialDrawer))
        case "OpenStandMixerHead":
            return atomic.open_stand_mixer_head(fixture("stand_mixer").mechanism("head_joint"))
        case "PickPlaceCounterToCabinet":
            return atomic.pick_place_counter_to_cabinet(items["obj"], fixture("cab").regions)
        case "PickPlaceCounterToStove":
            return atomic.pick_place_counter_to_stove(items["obj"], items["container"])
        case "PickPlaceDrawerToCounter":
            runner = appliance("drawer", OfficialDrawer).runner
            return atomic.pick_place_drawer_to_counter(items["obj"], scene.counters, runner)
        case "PickPlaceSinkToCounter":
            return atomic.pick_place_sink_to_counter(items["obj"], items["container"], fixture("counter"))
        case "PickPlaceToasterToCounter":
            return atomic.pick_place_toaster_to_counter(items["obj"], items["plate"])
        case "SlideDishwasherRack":
            rack = fixture("dishwasher").mechanism("rack1_joint")
            return atomic.slide_dishwasher_rack(rack, outward=scene.choices["should_pull"])
        case "TurnOffStove":
            return atomic.turn_off_stove(appliance("stove", OfficialStove).burner_at[scene.choices["knob"]])
        case "TurnOnElectricKettle":
            kettle = appliance("electric_kettle", OfficialKettle)
            return atomic.turn_on_electric_kettle(kettle, kettle.switch)
        case "TurnOnMicrowave":
            microwave = appliance("microwave", OfficialMicrowave)
            return atomic.turn_on_microwave(microwave, microwave.start)
        case "TurnOnSinkFaucet":
            return atomic.turn_on_sink_faucet(appliance("sink", OfficialSink))
    return None


def _cooking(scene: OfficialScene, task: str) -> Rule | None:
    items, fixture, appliance = scene.items, scene.fixture, scene.appliance
    match task:
        case "BreadSelection":
            croissant, jam, decoy, board = scene.named("croissant", "jam", "distr_pastry", "cutting_board")
            return cooking.bread_selection(croissant, jam, decoy, board)
        case "CuttingToolSelection":
            right = scene.choices["_CUTTING_MAP"][scene.choices["food"]]
            wrong = "peeler" if right == "knife" else "knife"
            runner = appliance("drawer", OfficialDrawer).runner
            return cooking.cutting_tool_selection(items[right], items[wrong], items["food_container"], runner)
        case "GetToastedBread":
            pairs = range(len(fixture("toaster").facts["levers"]))
            toasters = [appliance("toaster", functools.partial(OfficialToaster, pair=pair)) for pair in pairs]
            return cooking.get_toasted_bread(items["obj"], items["plate"], toasters)
        case "HeatKebabSandwich":
            oven = fixture("toaster_oven")
            kind = "rack" if oven.has_joint("rack0_joint") else "tray"
            racks = [oven.mechanism(joint) for level in (0, 1) if oven.has_joint(joint := f"{kind}{level}_joint")]
            door, timer = oven.mechanism("door_joint"), oven.mechanism("knob_time_joint")
            return cooking.heat_kebab_sandwich(scene.named("kebab", "baguette"), racks, door, timer)
        case "KettleBoiling":
            return cooking.kettle_boiling(items["obj"], appliance("stove", OfficialStove))
        case "PanTransfer":
            food, pan, plate = scene.named("vegetable", "vegetable_container", "plate")
            return cooking.pan_transfer(food, pan, plate, appliance("stove", OfficialStove))
        case "SearingMeat":
            stove = appliance("stove", OfficialStove)
            return cooking.searing_meat(items["pan"], items["meat"], stove, stove.burner_at[scene.choices["knob"]])
        case "SetUpCuttingStation":
            runner = appliance("drawer", OfficialDrawer).runner
            return cooking.set_up_cutting_station(items["knife"], items["meat"], items["receptacle"], runner)
        case "SteamInMicrowave":
            microwave = appliance("microwave", OfficialMicrowave)
            return cooking.steam_in_microwave(items["vegetable"], items["bowl"], microwave)
        case "StirVegetables":
            stove, vegetables = appliance("stove", OfficialStove), scene.named("veg1", "veg2")
            burner = stove.burner_at[scene.choices["knob"]]
            return cooking.stir_vegetables(vegetables, items["spatula"], items["pot"], stove, burner)
        case "WaffleReheat":
            microwave = appliance("microwave", OfficialMicrowave)
            return cooking.waffle_reheat(items["waffle"], items["waffle_container"], microwave)
        case "WeighIngredients":
            return cooking.weigh_ingredients(items["obj"], items["digital_scale"], fixture("cab").doors)
    return None


def _serving(scene: OfficialScene, task: str) -> Rule | None:
    items, fixture, appliance = scene.items, scene.fixture, scene.appliance
    match task:
        case "ArrangeBreadBasket":
            doors, dining = fixture("cab").doors, fixture("dining_table")
            return serving.arrange_bread_basket(items["bread"], items["basket"], doors, dining)
        case "ArrangeTea":
            return serving.arrange_tea(items["obj2"], items["obj"], items["container"], fixture("cab").doors)
        case "DeliverStraw":
            return serving.deliver_straw(items["straw"], items["glass_cup"], appliance("drawer", OfficialDrawer).runner)
        case "GarnishPancake":
            berry, pancake, plate = scene.named("strawberry", "pancake", "pancake_container")
            return serving.garnish_pancake(berry, pancake, plate, fixture("fridge").doors, fixture("dining_counter"))
        case "MakeIceLemonade":
            cubes = scene.named("ice_cube1", "ice_cube2")
            return serving.make_ice_lemonade(items["lemon_wedge"], cubes, items["glass_cup"], fixture("fridge").doors)
        case "PortionHotDogs":
            buns, sausages, plates = (
                scene.named(f"{each}1", f"{each}2") for each in ("hotdog_bun", "sausage", "plate")
            )
            return serving.portion_hot_dogs(buns, sausages, plates)
        case "PrepareCoffee":
            machine = appliance("coffee_machine", OfficialCoffeeMachine)
            return serving.prepare_coffee(items["obj"], machine, machine.buttons)
    return None


def _storing(scene: OfficialScene, task: str) -> Rule | None:
    items, named, fixture = scene.items, scene.named, scene.fixture
    match task:
        case "CategorizeCondiments":
            models = named("cab_obj1", "cab_obj2")
            return storing.categorize_condiments(named("obj1", "obj2"), models, fixture("cab").regions)
        case "GatherTableware":
            cabinets = [fixture("cab").regions, fixture("cab2").regions]
            return storing.gather_tableware(named("glass1", "glass2", "glass3"), items["bowl"], cabinets)
        case "PackIdenticalLunches":
            vegetables, meats, boxes = (named(f"{each}0", f"{each}1") for each in ("vegetable", "meat", "tupperware"))
            return storing.pack_identical_lunches(vegetables, meats, boxes)
        case "RecycleBottlesByType":
            plastic, glass = (named(f"bottle_{kind}1", f"bottle_{kind}2") for kind in ("plastic", "glass"))
            loose = named("bottle_plastic_middle", "bottle_glass_middle", "mystery_middle")
            groups = plastic, glass, glass if scene.choices["choice"] == "alcohol" else plastic
            return storing.recycle_bottles_by_type(dict(zip(loose, groups, strict=True)), fixture("dining_counter"))
        case "SeparateFreezerRack":
            fridge, boxes = fixture("fridge"), named("meat_tupperware", "veg_tupperware")
            shelves = [fridge.interiors[name] for name in fridge.facts["top_freezer_shelves"]]
            foods = named("meat"), named("vegetable1", "vegetable2")
            return storing.separate_freezer_rack(dict(zip(boxes, foods, strict=True)), shelves)
        case "StackBowlsCabinet":
            small, large = sorted(named("bowl1", "bowl2"), key=lambda bowl: bowl.radius_m)
            return storing.stack_bowls_cabinet(large, small, fixture("cabinet").regions)
        case "StoreLeftoversInBowl":
            fridge = fixture("fridge")
            shelves = [fridge.interiors[name] for name in fridge.facts["shelves"]]
            return storing.store_leftovers_in_bowl(
                named("chicken_drumstick", "vegetable"), items["bowl"], fridge, shelves
            )
    return None


def _washing(scene: OfficialScene, task: str) -> Rule | None:
    items, appliance = scene.items, scene.appliance
    match task:
        case "LoadDishwasher":
            dishwasher = scene.fixture("dishwasher")
            rack, door = dishwasher.mechanism("rack1_joint"), dishwasher.mechanism("door_joint")
            return washing.load_dishwasher(scene.named("dish0", "dish1"), rack, door)
        case "PreSoakPan":
            sink = appliance("sink", OfficialSink)
            return washing.pre_soak_pan(items["obj1"], items["obj2"], sink, sink.regions)
        case "RinseSinkBasin":
            return washing.rinse_sink_basin(appliance("sink", OfficialSink))
        case "ScrubCuttingBoard":
            return washing.scrub_cutting_board(items["sponge"], items["cutting_board"])
        case "WashFruitColander":
            sink = appliance("sink", OfficialSink)
            fruits = [items[f"fruit{number}"] for number in range(scene.choices["num_fruit"])]
            return washing.wash_fruit_colander(items["colander"], fruits, sink, sink.regions)
        case "WashLettuce":
            return washing.wash_lettuce(items["lettuce"], items["lettuce_container"], appliance("sink", OfficialSink))
    return None
