--!strict
-- The first quest: kill a few creatures.

local quests = require("../lib/quests")

return quests.add({
	id = "rats",
	title = { en = "Rats in the Maize", es = "Ratas en el maíz" },
	giver = creature("rosa"),
	offer = {
		en = "Black rats are eating the maize that we put by for winter. Kill five, and the rest will take the hint.",
		es = "Las ratas negras se están comiendo el maíz que guardamos para el invierno. Matá cinco y las demás van a entender.",
	},
	hint = {
		en = "Leave Ombú by the east gate, and look in the grass to the south-east.",
		es = "Salí de Ombú por la puerta este y buscá en el pastizal, al sudeste.",
	},
	thanks = {
		en = "We shall have polenta after all! This was my late husband's. It will do you more good than it did him.",
		es = "¡Al final vamos a tener polenta! Esto era de mi finado marido. Ojalá te sirva más que a él.",
	},
	goals = { { kill = creature("black_rat"), count = 5, at = offset(place("start"), 40, 18) } },
	reward = { xp = 100, items = { [item("gold")] = 30, [item("leather")] = 1 } },
})
