--!strict
-- An area attack with a warning: the floor glows, and then burns whoever still stands on it.

local RADIUS = 1
local WARNING = 2
local FORCE = 40

local breath = {}

--- Marks the floor round a tile. Returns the seconds until it burns.
function breath.begin(ctx: Ctx, centre: Tile): number
	for east = -RADIUS, RADIUS do
		for south = -RADIUS, RADIUS do
			local tile = offset(centre, east, south)
			if not ctx:terrain(tile).wall then
				ctx:set_tile(tile, { ground = "lava" }, WARNING)
			end
		end
	end
	ctx:after(WARNING, "breath.burn", centre)
	return WARNING
end

on.effect("breath.burn", function(ctx: Ctx, centre: Tile)
	for _, character in ctx:nearby("character") do
		if ctx:hp() > 0 and distance(character.tile, centre) <= RADIUS then
			ctx:blast(character.id, FORCE)
		end
	end
end)

return breath
