"""What the built-in tasks tell a policy. The words are Trivet's, and give no hint that RoboCasa's do not."""

import string

TEMPLATES = {
    "ArrangeBreadBasket": (
        "Open the cabinet, move the {bread} from there to the basket, and carry that to the dining counter."
    ),
    "ArrangeTea": "Put the kettle from the counter and the mug from the cabinet on the tray, then shut the cabinet.",
    "BreadSelection": "Put the croissant from the counter and the jam from the cabinet on the cutting board.",
    "CategorizeCondiments": "Move the condiment bottle and the shaker up to the cabinet, each beside its own kind.",
    "CloseBlenderLid": "Put the lid back on the blender.",
    "CloseFridge": "Shut the fridge's {doors}.",
    "CloseToasterOvenDoor": "Shut the door of the toaster oven.",
    "CoffeeSetupMug": "Stand the mug from the counter under the spout of the coffee machine.",
    "CuttingToolSelection": "Lay the right tool for cutting the skin of the {food} on the cutting board.",
    "DeliverStraw": "Fetch the straw from the drawer in front of you, and put it in the glass on the dining counter.",
    "GarnishPancake": "Fetch the strawberry from the fridge, and put it on the pancake on the dining counter.",
    "GatherTableware": "Bring the mugs together in one cabinet, away from the bowl.",
    "GetToastedBread": (
        "Start the toaster, wait for it to finish, and take the toast to the plate on the dining counter."
    ),
    "HeatKebabSandwich": "Put the kebab and the baguette in the toaster oven, shut its door and turn the timer.",
    "KettleBoiling": "Set the kettle from the counter on a burner, and light that burner.",
    "LoadDishwasher": "Load the cup and the bowl from the counter into the dishwasher, and shut it.",
    "MakeIceLemonade": "Add the lemon wedge from the fridge and an ice cube from the bowl to the glass of lemonade.",
    "NavigateKitchen": "Drive to the {target}.",
    "OpenCabinet": "Swing the cabinet's {doors} open.",
    "OpenDrawer": "Pull out the drawer on your {side}.",
    "OpenStandMixerHead": "Tilt up the head of the stand mixer.",
    "PackIdenticalLunches": "Pack each box on the counter with one {vegetable} and one {meat}.",
    "PanTransfer": "Tip the vegetables out of the pan onto the plate, then put the pan back on the stove.",
    "PickPlaceCounterToCabinet": "Move the {object} from the counter into the cabinet.",
    "PickPlaceCounterToStove": "Move the {object} from the plate into the pan.",
    "PickPlaceDrawerToCounter": "Take the {object} out of the drawer and lay it on the counter.",
    "PickPlaceSinkToCounter": "Move the {object} from the sink to the plate on the counter.",
    "PickPlaceToasterToCounter": "Put the toast on the plate.",
    "PortionHotDogs": "Serve one bun and one sausage from the bowl on each plate.",
    "PreSoakPan": "Put the pan and the sponge in the sink, and run the water.",
    "PrepareCoffee": "Take the mug from the cabinet, stand it under the spout of the coffee machine and start that.",
    "RecycleBottlesByType": "Move each bottle in the middle to the group of its own kind, plastic or glass.",
    "RinseSinkBasin": "Run the water, and swing the spout to rinse the whole basin.",
    "ScrubCuttingBoard": "Scrub the cutting board with the sponge from the counter, then let go of the sponge.",
    "SearingMeat": "Take the pan from the cabinet to the {burner} burner, add the {meat} and light the burner.",
    "SeparateFreezerRack": (
        "Put the box of {vegetables} on the top shelf of the freezer, and the box of {meat} on the shelf below."
    ),
    "SetUpCuttingStation": "Lay the knife from the drawer and the meat from the plate on the cutting board.",
    "SlideDishwasherRack": "Slide the upper rack of the dishwasher all the way {direction}.",
    "StackBowlsCabinet": "Stack the bowls from the counter in the cabinet, the smaller inside the larger.",
    "SteamInMicrowave": (
        "Move the {vegetable} from the sink to the bowl, put the bowl in the microwave, shut it and press start."
    ),
    "StirVegetables": "Put the {first} and the {second} in the pot, and stir them with the spatula.",
    "StoreLeftoversInBowl": "Put the chicken drumstick and the {vegetable} in the bowl, and the bowl in the fridge.",
    "TurnOffStove": "Switch off the {burner} burner of the stove.",
    "TurnOnElectricKettle": "Switch on the electric kettle by pushing its lever down.",
    "TurnOnMicrowave": "Push the microwave's start button.",
    "TurnOnSinkFaucet": "Run the water in the sink.",
    "WaffleReheat": "Open the microwave, put in the bowl with the waffle, shut the door and start it.",
    "WashFruitColander": "Put the colander in the sink, add the {fruit} and run water over it.",
    "WashLettuce": "Rinse the lettuce in the sink, under running water.",
    "WeighIngredients": "Weigh the {object} on the scale, and shut the cabinet.",
}


def slots_of(task: str) -> list[str]:
    return [slot for _, slot, _, _ in string.Formatter().parse(TEMPLATES[task]) if slot]
