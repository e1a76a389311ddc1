-- What a player does, in one call each. Labels and titles are matched in English.

local play = {}

local SIDES = { "south", "east", "north", "west" }

local function english(text)
	return if type(text) == "table" then text.en else text or ""
end

--- Goes to the nearest such creature, and talks to it.
function play.talk(world, player, who)
	local target = world:find(who, world:tile(player))
	if distance(world:tile(player), world:tile(target)) > 1 then
		world:teleport(player, world:tile(target))
	end
	world:command(player, { type = "talk", target = target })
end

--- The labels of the last menu.
function play.labels(world, player)
	local labels = {}
	for _, option in world:last(player, "menu").options do
		table.insert(labels, if option.label then english(option.label) else `item {option.definition}`)
	end
	return labels
end

--- Chooses the first option whose label contains `wanted`, or whose item it is. Returns any refusal.
function play.try(world, player, wanted, amount)
	local menu = assert(world:last(player, "menu"), "no menu has been opened")
	for index, option in menu.options do
		local has_label = type(wanted) == "string" and string.find(english(option.label), wanted, 1, true)
		if has_label or option.definition == wanted then
			return world:refusal(player, { type = "choose", menu = menu.id, option = index - 1, amount = amount })
		end
	end
	error(`the menu has no "{wanted}", only: {table.concat(play.labels(world, player), ", ")}`)
end

--- As `try`, but a refusal fails the test.
function play.choose(world, player, wanted, amount)
	local refusal = play.try(world, player, wanted, amount)
	assert(not refusal, `"{wanted}" was refused: {refusal}`)
end

function play.accept(world, player, giver, title)
	play.talk(world, player, giver)
	play.choose(world, player, `New quest: {title}`)
	play.choose(world, player, "Accept")
end

function play.hand_in(world, player, receiver, title)
	play.talk(world, player, receiver)
	play.choose(world, player, `Hand in: {title}`)
end

--- A quest as the player's log shows it, if it is there.
function play.quest(world, player, id)
	local log = world:last(player, "quests")
	for _, quest in log and log.quests or {} do
		if quest.id == id then
			return quest
		end
	end
	return nil
end

--- The events of one type that a player has got since `world:events` was last asked.
function play.heard(world, player, kind)
	local heard = {}
	for _, event in world:events(player) do
		if event.type == kind then
			table.insert(heard, event)
		end
	end
	return heard
end

--- The id of the bag's first stack of an item.
function play.stack(world, player, thing)
	for _, stack in world:inventory(player) do
		if stack.definition == thing then
			return stack.id
		end
	end
	error(`the bag has no item {thing}`)
end

function play.use(world, player, thing)
	world:command(player, { type = "use", item = play.stack(world, player, thing) })
end

--- Goes next to an entity, and tries one blow.
function play.attack(world, player, target)
	for _, side in SIDES do
		if not world:has(target) then
			return
		end
		local here, there = world:tile(player), world:tile(target)
		local way = way_to(here, there)
		if distance(here, there) == 1 and table.find(SIDES, way) then
			world:face(player, way)
			world:refusal(player, { type = "attack" })
			return
		end
		world:teleport(player, toward(there, side))
	end
end

--- Kills an entity, however strong it is.
function play.slay(world, player, target)
	for _ = 1, 20 do
		world:set_public(target, "hp", 1)
		play.attack(world, player, target)
		world:advance(0.8)
		if not world:has(target) then
			return
		end
	end
	error("the creature could not be killed")
end

--- Kills the nearest such creature, or `count` of them.
function play.kill(world, player, prey, count)
	for _ = 1, count or 1 do
		play.slay(world, player, world:find(prey, world:tile(player)))
	end
end

return play
