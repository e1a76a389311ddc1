--!strict
-- The boss. It fights like this only in a copy of the cave, and is a plain monster in the shared one.

local breath = require("./breath")

local DRAGON = creature("dragon")
local FLAME = creature("flame")
--- Seconds, so that a fight that is begun again and again does not fill the cave.
local FLAME_LIFE = 60

--- A phase begins when the dragon's share of health is down to `health`.
type Phase = { health: number, flames: number, breathes_every: number, cry: Text }
type Fight = { phase: number?, next_breath: number? }

local PHASES: { Phase } = {
	{
		health = 1,
		flames = 0,
		breathes_every = 10,
		cry = { en = "Who brings meat to my fire?", es = "¿Quién le trae carne a mi fuego?" },
	},
	{
		health = 2 / 3,
		flames = 2,
		breathes_every = 8,
		cry = { en = "Rise, my embers!", es = "¡Arriba, brasas mías!" },
	},
	{
		health = 1 / 3,
		flames = 3,
		breathes_every = 5,
		cry = { en = "Then let it all burn!", es = "¡Entonces que arda todo!" },
	},
}

local function begin_next_phase(ctx: Ctx, fight: Fight)
	local number = (fight.phase or 0) + 1
	local phase = PHASES[number]
	if phase and ctx:hp() <= phase.health * ctx:max_hp() then
		fight.phase = number
		fight.next_breath = ctx:now() + 3
		ctx:say(phase.cry)
		for _ = 1, phase.flames do
			ctx:spawn(FLAME, ctx:tile())
		end
	end
end

on.turn(DRAGON, function(ctx: Ctx): number?
	if not ctx:exit() then
		return ctx:usual_turn()
	end
	local fight: Fight = ctx:state()
	local foe_id = ctx:foe()
	local foe = foe_id and ctx:entity(foe_id)
	if foe then
		begin_next_phase(ctx, fight)
		if ctx:now() >= (fight.next_breath or 0) then
			fight.next_breath = ctx:now() + PHASES[fight.phase or 1].breathes_every
			ctx:say({ en = "Burn!", es = "¡Ardan!" })
			-- It does nothing else while it draws breath.
			return breath.begin(ctx, foe.tile)
		end
	elseif ctx:hp() == ctx:max_hp() then
		fight.phase = nil
	end
	return ctx:usual_turn()
end)

on.slain(DRAGON, function(ctx: Ctx)
	if ctx:exit() then
		-- One dragon for each copy, and no long walk back.
		ctx:despawn()
		ctx:spawn(creature("guide"), offset(ctx:tile(), 0, 2))
	end
end)

on.appear(FLAME, function(ctx: Ctx)
	ctx:after(FLAME_LIFE, "flame.go_out", nil)
end)

on.effect("flame.go_out", function(ctx: Ctx)
	ctx:despawn()
end)
