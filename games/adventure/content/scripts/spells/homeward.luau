--!strict
-- Takes the caster to Ombú, after a wait that makes it a poor way out of a fight.

local SECONDS = 4

type Casting = { tile: Tile, hp: number }

on.cast(spell("homeward"), function(ctx: Ctx)
	ctx:notify({ en = "You think of home. Stand still…", es = "Pensás en tu pago. No te muevas…" })
	ctx:cancel_timers("homeward.arrive")
	ctx:after(SECONDS, "homeward.arrive", { tile = ctx:tile(), hp = ctx:hp() })
end)

on.effect("homeward.arrive", function(ctx: Ctx, began: Casting)
	if distance(ctx:tile(), began.tile) > 0 or ctx:hp() < began.hp then
		ctx:notify({ en = "The spell is broken.", es = "El hechizo se cortó." })
	else
		ctx:teleport(place("Ombú"))
	end
end)
