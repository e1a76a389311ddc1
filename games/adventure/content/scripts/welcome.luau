--!strict
-- Points a new player to the first quest.

local quests = require("./lib/quests")
local rats = require("./quests/rats")

on.enter(function(ctx: Ctx)
	if quests.status(ctx, rats) == "offered" then
		ctx:notify({
			en = "Doña Rosa is looking for help. She is the one in white, north-west of the well in Ombú.",
			es = "Doña Rosa anda buscando ayuda. Es la de blanco, al noroeste del aljibe de Ombú.",
		})
	end
end)
