--!strict
-- The last quest, for a party. scripts/cave/ has its dungeon.

local quests = require("../lib/quests")

return quests.add({
	id = "dragon",
	title = { en = "The Fire Below", es = "El fuego de abajo" },
	giver = creature("warden"),
	after = { require("./goblins") },
	level = 4,
	offer = {
		en = "Touch the ground. It is warm, isn't it? The Ember Dragon is waking under our feet. Find two friends, and put it out for good.",
		es = "Tocá el suelo. Está tibio, ¿no? El Dragón de Ascuas se despierta bajo nuestros pies. Juntá a dos amigos y apáguenlo de una vez.",
	},
	hint = {
		en = "Form a party, buy potions, and ask Warden Ledesma to open the cave. The dragon lies to the north-west. When the floor glows, move!",
		es = "Armá un grupo, comprá pociones y pedile al guardián Ledesma que abra la cueva. El dragón está al noroeste. Si el piso se enciende, ¡correte!",
	},
	thanks = {
		en = "The ground is cold again. They will sing of this in Ombú, and get most of it wrong.",
		es = "El suelo está frío otra vez. En Ombú van a hacer payadas con esto, y van a exagerar casi todo.",
	},
	goals = { { kill = creature("dragon"), at = map_tile("38", 24, 20) } },
	reward = { xp = 3500, items = { [item("gold")] = 500, [item("gem")] = 2 } },
})
