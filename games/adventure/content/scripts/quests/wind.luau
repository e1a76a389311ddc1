--!strict
-- A chain of two: visit a place to learn a spell, and then practise it.

local quests = require("../lib/quests")

local listen = quests.add({
	id = "lake",
	title = { en = "Listen to the Wind", es = "Escuchar el viento" },
	giver = creature("anselmo"),
	offer = {
		en = "Not all magic comes on paper. Go and stand in the middle of Heron Lake, and tell me what you hear.",
		es = "No toda la magia viene en papel. Andá a pararte en el medio de la Laguna de las Garzas y contame qué oís.",
	},
	hint = {
		en = "Leave Ombú by the south gate, and walk to the middle of the long bridge.",
		es = "Salí de Ombú por la puerta sur y caminá hasta la mitad del puente largo.",
	},
	thanks = {
		en = "That was the pampero, which clears the sky. Now that it knows you, it will come when you call.",
		es = "Ese era el pampero, el que limpia el cielo. Ahora que te conoce, va a venir cuando lo llames.",
	},
	goals = { { visit = "Heron Lake", text = { en = "Visit Heron Lake", es = "Visitar la laguna" } } },
	reward = { xp = 150, spell = spell("pampero") },
})

on.zone_enter("Heron Lake", function(ctx: Ctx)
	ctx:notify({
		en = "A cold wind from the south-west whistles over the water.",
		es = "Un viento frío del sudoeste silba sobre el agua.",
	})
end)

quests.add({
	id = "gusts",
	title = { en = "Three Gusts", es = "Tres ráfagas" },
	giver = creature("anselmo"),
	after = { listen },
	offer = {
		en = "A spell that you never cast is only a rumour. Blow three beasts off their feet.",
		es = "Un hechizo que no se usa es puro cuento. Hacé volar a tres bichos.",
	},
	hint = {
		en = "Cast Pampero Wind at a creature three times. The black rats, south-east of Ombú's east gate, will do.",
		es = "Lanzale Viento pampero a una criatura tres veces. Sirven las ratas negras, al sudeste de la puerta este de Ombú.",
	},
	thanks = {
		en = "My washing felt that from here. Read this scroll next: one day something will push back.",
		es = "Hasta mi ropa tendida lo sintió. Ahora leé este pergamino, que algún día te van a devolver el empujón.",
	},
	-- scripts/spells/pampero.luau counts this goal.
	goals = {
		{
			custom = "gust",
			count = 3,
			text = { en = "Cast Pampero Wind", es = "Lanzar Viento pampero" },
			at = offset(place("start"), 40, 18),
		},
	},
	reward = { xp = 300, items = { [item("mend_scroll")] = 1 } },
})
