--!strict
-- Two goals at once, for a player who has gained some levels.

local quests = require("../lib/quests")

local CAMP = "Camp of the Ceibo Goblins"

return quests.add({
	id = "goblins",
	title = { en = "The West Road", es = "El camino del oeste" },
	giver = creature("captain"),
	level = 3,
	offer = {
		en = "Goblins have camped on the west road, and no cart gets through. I cannot leave the gate. Find their camp, and thin them out.",
		es = "Unos duendes acamparon en el camino del oeste y no pasa ni una carreta. Yo no puedo dejar la puerta. Encontrá el campamento y bajá unos cuantos.",
	},
	hint = {
		en = "Follow the west road from Ombú to the round fence. Wear armour, and draw the goblins out one by one.",
		es = "Seguí el camino del oeste desde Ombú hasta el cerco redondo. Llevá armadura y sacá a los duendes de a uno.",
	},
	thanks = {
		en = "Good work. Take this axe to Warden Ledesma, by the graveyard in the north of town. He has a bigger problem.",
		es = "Buen trabajo. Con esta hacha andá a ver al guardián Ledesma, junto al cementerio, al norte del pueblo. Tiene un problema más grande.",
	},
	goals = {
		{ visit = CAMP, text = { en = "Find the camp", es = "Encontrar el campamento" } },
		{ kill = creature("goblin"), count = 6, at = place(CAMP) },
	},
	reward = { xp = 1200, items = { [item("gold")] = 150, [item("axe")] = 1 } },
})
