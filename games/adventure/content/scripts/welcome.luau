--!strict
-- Points a new player to the first quest.

local quests = require("./lib/quests")
local rats = require("./quests/rats")

on.enter(function(ctx: Ctx)
	if quests.status(ctx, rats) == "offered" then
		ctx:notify({
			en = "Doña Rosa is looking for help. She is just north-west of the well in Ombú.",
			es = "Doña Rosa anda buscando ayuda. Está en Ombú, al noroeste del aljibe.",
		})
	end
end)
