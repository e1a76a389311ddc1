--!strict
-- A gust that hurts a creature a little, and blows it away from the caster.

local quests = require("../lib/quests")

local FORCE = 5
local TILES = 3

on.cast(spell("pampero"), function(ctx: Ctx, target: Entity?)
	-- A refusal undoes the whole cast, so it costs no mana.
	if not target then
		refuse("nobody")
	elseif target.kind ~= "creature" or not target.public.hp then
		refuse("not_attackable")
	elseif ctx:terrain(target.tile).safe ~= ctx:terrain(ctx:tile()).safe then
		refuse("safe_zone")
	else
		ctx:blast(target.id, FORCE)
		-- A hook can move only its own entity, so the target is asked to move itself.
		ctx:send(target.id, "pampero.push", way_to(ctx:tile(), target.tile) or ctx:heading())
		quests.advance(ctx, "gust")
	end
end)

on.effect("pampero.push", function(ctx: Ctx, way: Way)
	if ctx:hp() > 0 then
		ctx:push(way, TILES)
	end
end)
