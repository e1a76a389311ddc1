--!strict
-- Deliver an item to someone in another town.

local quests = require("../lib/quests")

return quests.add({
	id = "letter",
	title = { en = "A Letter to Caldén", es = "Una carta a Caldén" },
	giver = creature("rosa"),
	receiver = creature("ayelen"),
	receiver_at = offset(place("Caldén"), 3, -2),
	after = { require("./rats") },
	offer = {
		en = "My sister Ayelén lives in Caldén, up in the snow, and has not written since autumn. Will you take her this letter?",
		es = "Mi hermana Ayelén vive en Caldén, allá en la nieve, y no me escribe desde el otoño. ¿Le llevás esta carta?",
	},
	hint = {
		en = "Follow the north road to the Ruins of Tala. Keep out, for the dead walk there. Take the road west to Caldén, and find Ayelén.",
		es = "Seguí el camino del norte hasta las ruinas de Tala. No entres, que ahí los muertos caminan. Tomá el camino al oeste hasta Caldén y buscá a Ayelén.",
	},
	thanks = {
		en = "Six pages, and five are scolding. That's Rosa! You have walked enough: cast this and stand still, and you will be in Ombú.",
		es = "Seis hojas, y cinco son retos. ¡Esta Rosa! Ya caminaste bastante: lanzá este hechizo, no te muevas y aparecés en Ombú.",
	},
	supplies = { [item("letter")] = 1 },
	goals = { { bring = item("letter") } },
	reward = { xp = 500, items = { [item("potion")] = 3 }, spell = spell("homeward") },
})
