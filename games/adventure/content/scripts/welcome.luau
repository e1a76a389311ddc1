--!strict
-- Points a new player to the first quest.

local quests = require("./lib/quests")
local rats = require("./quests/rats")

on.enter(function(ctx: Ctx)
	if quests.status(ctx, rats) == "offered" then
		ctx:notify({
			en = "Doña Rosa is looking for help. She stands by the well in Ombú. People with a “!” have a quest.",
			es = "Doña Rosa anda buscando ayuda. Está junto al aljibe de Ombú. Quien tiene un «!» da una misión.",
		})
	end
end)
