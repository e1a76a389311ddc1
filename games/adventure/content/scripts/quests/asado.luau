--!strict
-- Fetch items, for a giver who also keeps a shop.

local quests = require("../lib/quests")

return quests.add({
	id = "asado",
	title = { en = "Sunday's Asado", es = "El asado del domingo" },
	giver = creature("tito"),
	offer = {
		en = "I have invited half the town to an asado, and all I have on the grill is smoke. Can you get me four cuts of meat?",
		es = "Invité a medio pueblo a un asado y en la parrilla tengo puro humo. ¿Me conseguís cuatro cortes de carne?",
	},
	hint = {
		en = "Sheep and chickens leave meat. There are some in the pen in Ombú's south-west corner. Bring it to Tito.",
		es = "Las ovejas y las gallinas dejan carne. Hay algunas en el corral del sudoeste de Ombú. Llevásela a Tito.",
	},
	thanks = {
		en = "You have saved my good name. A round of applause for the cook, and this for you!",
		es = "Me salvaste el honor. ¡Un aplauso para el asador, y esto para vos!",
	},
	goals = { { bring = item("meat"), count = 4, at = offset(place("start"), -17, 14) } },
	reward = { xp = 150, items = { [item("gold")] = 40, [item("bread")] = 3 } },
})
