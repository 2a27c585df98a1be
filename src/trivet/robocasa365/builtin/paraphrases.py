"""Three other ways to give each built-in task's instruction, for the factor `language`.

The first has other words, the second is a request in another order, and the third says only what is wanted and why.
Each has the slots of the task's own template, and adds no hint.
"""

PARAPHRASES = {
    "ArrangeBreadBasket": (
        "Open the cupboard, transfer the {bread} inside it to the basket, and bring the basket to the dining counter.",
        (
            "Could you take the basket over to the dining counter, once you have opened the cabinet and put its "
            "{bread} in?"
        ),
        (
            "We are about to eat. The {bread} that is shut in the cabinet should be in the basket, and the basket on "
            "the dining counter."
        ),
    ),
    "ArrangeTea": (
        "Set the kettle on the worktop and the mug in the cupboard onto the tray, and close the cupboard.",
        "Could you close the cabinet, after moving its mug and the kettle on the counter to the tray?",
        (
            "It is time for tea. The tray needs the kettle from the counter and the mug from the cabinet, which "
            "should end up closed."
        ),
    ),
    "BreadSelection": (
        "Place the croissant on the worktop and the jam in the cupboard onto the chopping board.",
        (
            "Could you get the jam out of the cabinet and the croissant off the counter, and leave both on the "
            "cutting board?"
        ),
        "I am hungry. I would like the croissant on the counter, and the jam in the cabinet, on the cutting board.",
    ),
    "CategorizeCondiments": (
        "Put the condiment bottle and the shaker in the cupboard, each next to its match.",
        "Could you stand the shaker and the condiment bottle beside their own kinds, up in the cabinet?",
        "It is untidy here. The shaker and the condiment bottle belong in the cabinet, each close to its own kind.",
    ),
    "CloseBlenderLid": (
        "Set the top onto the blender.",
        "Could you cover the blender with its lid?",
        "I am about to make a smoothie, so the blender's lid needs to be on.",
    ),
    "CloseFridge": (
        "Close the {doors} of the refrigerator.",
        "The fridge: could you get its {doors} closed?",
        "The cold is getting out. I want the fridge's {doors} closed.",
    ),
    "CloseToasterOvenDoor": (
        "Close the toaster oven up.",
        "The toaster oven: could you get its door closed?",
        "Someone has left the toaster oven open, and its door should be closed.",
    ),
    "CoffeeSetupMug": (
        "Move the mug on the worktop to below the coffee maker's nozzle.",
        "Could you give the coffee machine a mug, under its spout? There is one on the counter.",
        "I would like a coffee soon. The mug on the counter needs to be under the machine's spout.",
    ),
    "CuttingToolSelection": (
        "Place the proper utensil for cutting the peel of the {food} onto the chopping board.",
        "Which tool would cut the skin of the {food}? Please put it on the cutting board.",
        "I have to cut the skin of the {food}, so I need a suitable tool on the cutting board.",
    ),
    "DeliverStraw": (
        "Get the straw out of the drawer ahead of you, and stand it in the tumbler on the dining counter.",
        "Could you put a straw in the glass on the dining counter? You will find one in the drawer in front of you.",
        "My drink is nearly ready. The glass on the dining counter lacks the straw from the drawer in front of you.",
    ),
    "GarnishPancake": (
        "Get the strawberry out of the refrigerator, and top the pancake on the dining counter with it.",
        "Could you top the pancake on the dining counter with a strawberry? There is one in the fridge.",
        "Breakfast looks plain. The strawberry in the fridge should be on the pancake at the dining counter.",
    ),
    "GatherTableware": (
        "Collect all the mugs in a single cupboard, apart from the bowl.",
        "Could you part the mugs from the bowl, so that they share one cabinet?",
        "The cabinets are in a muddle. The mugs belong together in one of them, with the bowl somewhere else.",
    ),
    "GetToastedBread": (
        "Switch the toaster on, wait until it is done, and bring the toast to the plate on the dining counter.",
        "Could you serve the toast on the plate at the dining counter? Start the toaster first, and let it finish.",
        "I am hungry. The bread in the toaster needs toasting, and then I want it on the plate at the dining counter.",
    ),
    "HeatKebabSandwich": (
        "Place the kebab and the baguette inside the toaster oven, close it and set its timer.",
        "Could you set the toaster oven's timer, once the baguette and the kebab are inside and its door is closed?",
        "My lunch is cold. The kebab and the baguette should be in the closed toaster oven, with its timer running.",
    ),
    "KettleBoiling": (
        "Move the kettle on the worktop onto a ring of the stove, and switch that ring on.",
        "Could you light a burner, with the kettle from the counter standing on it?",
        "I need hot water. The kettle on the counter should be on a burner, and that burner should be on.",
    ),
    "LoadDishwasher": (
        "Place the cup and the bowl on the worktop inside the dishwasher, and close its door.",
        "Could you close the dishwasher, after moving the bowl and the cup from the counter into it?",
        "The cup and the bowl on the counter are dirty. They belong in the dishwasher, with its door closed.",
    ),
    "MakeIceLemonade": (
        "Drop the piece of lemon in the refrigerator and a cube of ice from the bowl into the lemonade.",
        "Could you give the glass of lemonade an ice cube from the bowl, and the lemon wedge that is in the fridge?",
        "It is a hot day. My glass of lemonade needs the lemon wedge from the fridge and an ice cube from the bowl.",
    ),
    "NavigateKitchen": (
        "Travel over to the {target}.",
        "Where is the {target}? Please go there.",
        "There is work to do, and I need you at the {target}.",
    ),
    "OpenCabinet": (
        "Pull the {doors} of the cupboard open.",
        "The cabinet: could you open its {doors}?",
        "I have to get something out, so I want the cabinet's {doors} open.",
    ),
    "OpenDrawer": (
        "Slide open the drawer to the {side}.",
        "On your {side} is a drawer. Could you open it?",
        "I am looking for something, and the drawer on your {side} needs to be open.",
    ),
    "OpenStandMixerHead": (
        "Raise the top of the stand mixer.",
        "The stand mixer: could you lift its head?",
        "I have finished mixing, so the stand mixer's head should be up.",
    ),
    "PackIdenticalLunches": (
        "Fill each container on the worktop with a single {vegetable} and a single {meat}.",
        "Could you put one {meat} and one {vegetable} into each of the boxes on the counter?",
        "The lunches must be alike. Each box on the counter should hold one {vegetable} and one {meat}.",
    ),
    "PanTransfer": (
        "Pour the vegetables from the skillet onto the plate, and return the skillet to the stove.",
        "Could you return the pan to the stove, after emptying its vegetables onto the plate?",
        "The vegetables are cooked. They need tipping from the pan onto the plate, and the pan belongs on the stove.",
    ),
    "PickPlaceCounterToCabinet": (
        "Put the {object} on the worktop away in the cupboard.",
        "Could you store something in the cabinet for me? It is the {object} on the counter.",
        "I am tidying up. The {object} on the counter belongs in the cabinet.",
    ),
    "PickPlaceCounterToStove": (
        "Transfer the {object} on the plate to the skillet.",
        "Could you put something in the pan for me? It is the {object} on the plate.",
        "It is time to cook. The {object} on the plate should be in the pan.",
    ),
    "PickPlaceDrawerToCounter": (
        "Remove the {object} from the drawer and set it on the worktop.",
        "Could you put something on the counter for me? It is the {object} in the drawer.",
        "I will need the {object} in a moment. It is in the drawer, and I want it on the counter.",
    ),
    "PickPlaceSinkToCounter": (
        "Transfer the {object} in the basin to the plate on the worktop.",
        "Could you put something on the plate on the counter? It is the {object} in the sink.",
        "The {object} in the sink is clean now, and belongs on the plate on the counter.",
    ),
    "PickPlaceToasterToCounter": (
        "Transfer the toasted bread to the plate.",
        "Could you give the plate the slice of toast?",
        "Breakfast is ready, and the toast should be on the plate.",
    ),
    "PortionHotDogs": (
        "From the bowl, dish out a single bun and a single sausage onto every plate.",
        "Could you give each plate a sausage and a bun? They are in the bowl.",
        "We are having hot dogs. Each plate needs one of the buns and one of the sausages in the bowl.",
    ),
    "PreSoakPan": (
        "Place the skillet and the sponge in the basin, and open the tap.",
        "Could you turn the water on, once the sponge and the pan are in the sink?",
        "The pan needs a soak. It should be in the sink with the sponge, and the water should be running.",
    ),
    "PrepareCoffee": (
        "Get the mug out of the cupboard, place it below the coffee maker's nozzle and switch the maker on.",
        "Could you start the coffee machine, once the mug from the cabinet is under its spout?",
        "I would like a coffee. The mug in the cabinet needs to be under the machine's spout, and the machine started.",
    ),
    "RecycleBottlesByType": (
        "Sort the bottles in the centre, putting each with the plastic ones or the glass ones to match.",
        "There is a plastic group and a glass group. Could you add each bottle in the middle to the right one?",
        "It is recycling day. Each bottle in the middle belongs with the others of its material, glass or plastic.",
    ),
    "RinseSinkBasin": (
        "Open the tap, and turn its nozzle from side to side to wash all of the sink.",
        "Could you rinse every part of the basin, by swinging the spout while the water is on?",
        "The sink is dirty all over. It needs running water, with the spout swung across the whole basin.",
    ),
    "ScrubCuttingBoard": (
        "Wipe the chopping board using the sponge on the worktop, and then release the sponge.",
        "Could you give the cutting board a scrub? Use the sponge on the counter, and let go of it afterwards.",
        "The cutting board is dirty. It needs scrubbing with the sponge on the counter, which you then let go of.",
    ),
    "SearingMeat": (
        "Move the skillet in the cupboard onto the {burner} ring, put the {meat} in it and switch that ring on.",
        "Could you light the {burner} burner, once the pan from the cabinet is on it with the {meat} inside?",
        "I want the {meat} seared. It should be in the pan from the cabinet, on the {burner} burner, with that lit.",
    ),
    "SeparateFreezerRack": (
        "Store the container of {vegetables} on the freezer's highest rack, and that of {meat} one rack lower.",
        "Could you freeze both boxes, the {meat} on the second shelf from the top and the {vegetables} on the top one?",
        "I keep my freezer in order. The box of {vegetables} belongs on its top shelf, and that of {meat} on the next.",
    ),
    "SetUpCuttingStation": (
        "Place the knife in the drawer and the meat on the plate onto the chopping board.",
        "Could you get the meat off the plate and the knife out of the drawer, and leave both on the cutting board?",
        "I am about to carve. The cutting board needs the knife from the drawer and the meat from the plate.",
    ),
    "SlideDishwasherRack": (
        "Move the dishwasher's top basket fully {direction}.",
        "The dishwasher: could you slide its upper rack {direction}, as far as it goes?",
        "I am dealing with the dishes, and want the dishwasher's upper rack all the way {direction}.",
    ),
    "StackBowlsCabinet": (
        "Nest the bowls on the worktop inside the cupboard, with the little one in the big one.",
        "Could you store the bowls from the counter in the cabinet, so that the larger holds the smaller?",
        "Space is short. The bowls on the counter belong in the cabinet, with the smaller one sitting in the larger.",
    ),
    "SteamInMicrowave": (
        (
            "Transfer the {vegetable} in the basin to the bowl, place that inside the microwave, close it and switch "
            "it on."
        ),
        "Could you start the microwave, shut and with the bowl inside? The {vegetable} from the sink goes in the bowl.",
        "I want the {vegetable} in the sink steamed. It should be in the bowl, in the closed and running microwave.",
    ),
    "StirVegetables": (
        "Add the {first} and the {second} to the pot, and mix them using the spatula.",
        "Could you stir the pot with the spatula, once the {second} and the {first} are in it?",
        "I am making soup. The {first} and the {second} need to go in the pot, and be stirred with the spatula.",
    ),
    "StoreLeftoversInBowl": (
        "Place the chicken leg and the {vegetable} into the bowl, and store the bowl in the refrigerator.",
        "Could you move the bowl to the fridge, after filling it with the {vegetable} and the chicken drumstick?",
        "Dinner is over. The chicken drumstick and the {vegetable} belong in the bowl, and that in the fridge.",
    ),
    "TurnOffStove": (
        "Put out the stove's {burner} ring.",
        "The {burner} burner is lit. Could you turn it off?",
        "I have finished cooking, so the stove's {burner} burner should be off.",
    ),
    "TurnOnElectricKettle": (
        "Start the electric kettle by pressing its switch downward.",
        "Could you press down the lever, so that the electric kettle comes on?",
        "I need hot water. The electric kettle should be on, which takes a downward push on its lever.",
    ),
    "TurnOnMicrowave": (
        "Hit start on the microwave oven.",
        "The microwave: could you press the button that starts it?",
        "My food is cold, and the microwave's start button needs pressing.",
    ),
    "TurnOnSinkFaucet": (
        "Open the sink's tap.",
        "The sink: could you get its water flowing?",
        "I have to wash my hands, so the water in the sink should be on.",
    ),
    "WaffleReheat": (
        "Pull the microwave open, place the bowl that holds the waffle inside, close it and switch it on.",
        "Could you start the microwave, after opening it, putting the waffle's bowl in and closing it again?",
        "My waffle has gone cold. Its bowl should be in the microwave, with the door closed again and that started.",
    ),
    "WashFruitColander": (
        "Set the colander in the basin, place the {fruit} in it and rinse with the tap.",
        "Could you run water over the {fruit}, in the colander? Put that in the sink first.",
        "Nobody has washed the {fruit}. The colander should be in the sink, holding the {fruit} under running water.",
    ),
    "WashLettuce": (
        "Wash the lettuce in the basin, below the open tap.",
        "Could you run the water in the sink, and give the lettuce a rinse under it?",
        "I am making a salad, and the lettuce needs a rinse under the running water in the sink.",
    ),
    "WeighIngredients": (
        "Set the {object} on the weighing scale, and close the cupboard.",
        "Could you close the cabinet, after putting the {object} on the scale?",
        "I have to know what the {object} weighs. It should be on the scale, and the cabinet should be closed.",
    ),
}
