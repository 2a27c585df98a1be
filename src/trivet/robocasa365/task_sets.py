"""The 50 tasks of RoboCasa365, by set, with their horizons."""

from trivet.contract.benchmark import Task

HORIZONS = ("1.0.1", "v1.0")
"""The leaderboard's, then the first release's."""

_V1_0_STEPS = {
    "atomic-seen": {
        "CloseBlenderLid": 600,
        "CloseFridge": 600,
        "CloseToasterOvenDoor": 300,
        "CoffeeSetupMug": 400,
        "NavigateKitchen": 300,
        "OpenCabinet": 700,
        "OpenDrawer": 500,
        "OpenStandMixerHead": 300,
        "PickPlaceCounterToCabinet": 500,
        "PickPlaceCounterToStove": 400,
        "PickPlaceDrawerToCounter": 500,
        "PickPlaceSinkToCounter": 600,
        "PickPlaceToasterToCounter": 400,
        "SlideDishwasherRack": 300,
        "TurnOffStove": 500,
        "TurnOnElectricKettle": 300,
        "TurnOnMicrowave": 300,
        "TurnOnSinkFaucet": 400,
    },
    "composite-seen": {
        "DeliverStraw": 1700,
        "GetToastedBread": 2000,
        "KettleBoiling": 1000,
        "LoadDishwasher": 1200,
        "PackIdenticalLunches": 2600,
        "PreSoakPan": 1600,
        "PrepareCoffee": 1200,
        "RinseSinkBasin": 900,
        "ScrubCuttingBoard": 800,
        "SearingMeat": 2900,
        "SetUpCuttingStation": 1600,
        "StackBowlsCabinet": 1400,
        "SteamInMicrowave": 1400,
        "StirVegetables": 1600,
        "StoreLeftoversInBowl": 1700,
        "WashLettuce": 1100,
    },
    "composite-unseen": {
        "ArrangeBreadBasket": 2900,
        "ArrangeTea": 1500,
        "BreadSelection": 1300,
        "CategorizeCondiments": 1100,
        "CuttingToolSelection": 800,
        "GarnishPancake": 1800,
        "GatherTableware": 1500,
        "HeatKebabSandwich": 1800,
        "MakeIceLemonade": 2000,
        "PanTransfer": 1200,
        "PortionHotDogs": 1500,
        "RecycleBottlesByType": 1900,
        "SeparateFreezerRack": 1600,
        "WaffleReheat": 2700,
        "WashFruitColander": 2100,
        "WeighIngredients": 2000,
    },
}

TASK_SETS = {
    task_set: tuple(
        Task(name=name, task_set=task_set, horizons={"1.0.1": steps * 3 // 2, "v1.0": steps})
        for name, steps in tasks.items()
    )
    for task_set, tasks in _V1_0_STEPS.items()
}
