--!strict
-- The warden opens a copy of the Ember Cave for a party, and the guide leads out of it.

local quests = require("../lib/quests")

local WARDEN = creature("warden")
local MOUTH = map_tile("38", 67, 75)
local LEVEL = 4
--- Steps within which a member of the party comes along.
local NEAR = 6
--- In seconds. A copy closes long before its opener may open another.
local COOLDOWN = 15 * 60
local CLOSES_AFTER = 3 * 60

--- Each who goes in keeps one, as `state.cave`, to get back in after a death.
type Ticket = { plane: number, opened_at: number }

local function descend(ctx: Ctx, ticket: Ticket, aside: number?)
	ctx:teleport({ plane = ticket.plane, x = MOUTH.x - (aside or 0), y = MOUTH.y })
end

local function answer(ctx: Ctx, words: Text)
	local back: Option = { label = { en = "Back", es = "Volver" }, opens = "talk" }
	ctx:menu({ creature = WARDEN, text = words, options = { back } })
end

local function open(ctx: Ctx)
	local plane = ctx:open_instance(MOUTH.plane, ctx:tile(), CLOSES_AFTER)
	local ticket: Ticket = { plane = plane, opened_at = ctx:now() }
	ctx:state().cave = ticket
	descend(ctx, ticket)

	local party = ctx:party()
	for _, member in if party then party.members else {} :: { Online } do
		local seen = ctx:entity(member.id)
		if seen and seen.id ~= ctx:id() and distance(seen.tile, ctx:tile()) <= NEAR then
			-- A letter is committed with the instance, so no crash can split the party.
			ctx:post(member.id, "cave.follow", { ticket = ticket, from = seen.tile })
		end
	end
end

quests.add_option(WARDEN, { label = { en = "Open the cave", es = "Abrir la cueva" }, choice = "cave.open" })
quests.add_option(WARDEN, { label = { en = "Return to my cave", es = "Volver a mi cueva" }, choice = "cave.return" })

on.choice("cave.open", function(ctx: Ctx)
	local last: Ticket? = ctx:state().cave
	local minutes = if last then math.ceil((last.opened_at + COOLDOWN - ctx:now()) / 60) else 0
	if ctx:level() < LEVEL then
		answer(ctx, {
			en = `I have dug enough graves. Come back at level {LEVEL}.`,
			es = `Ya cavé bastantes tumbas. Volvé cuando tengas nivel {LEVEL}.`,
		})
	elseif minutes > 0 then
		answer(ctx, {
			en = `The key is still hot. Give it {minutes} min.`,
			es = `La llave todavía quema. Dale {minutes} min.`,
		})
	else
		open(ctx)
	end
end)

on.effect("cave.follow", function(ctx: Ctx, call: { ticket: Ticket, from: Tile })
	ctx:state().cave = call.ticket
	-- A letter can come late. One who has walked off can still ask the warden.
	if distance(ctx:tile(), call.from) <= NEAR then
		-- Not on the opener's tile, where one would hide the other.
		descend(ctx, call.ticket, ctx:random(1, 2))
	end
end)

on.choice("cave.return", function(ctx: Ctx)
	local ticket: Ticket? = ctx:state().cave
	if ticket then
		descend(ctx, ticket)
	else
		answer(ctx, { en = "You have not been down yet.", es = "Si todavía no bajaste." })
	end
end)

on.teleport_failed(function(ctx: Ctx, to: Tile)
	local ticket: Ticket? = ctx:state().cave
	if ticket and ticket.plane == to.plane then
		ctx:notify({ en = "That cave has closed.", es = "Esa cueva ya se cerró." })
	end
end)

quests.add_option(creature("guide"), { label = { en = "Take me out", es = "Sacame de acá" }, choice = "cave.leave" })

on.choice("cave.leave", function(ctx: Ctx)
	ctx:teleport(ctx:exit() or place("Ombú"))
end)
