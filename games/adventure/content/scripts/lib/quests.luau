--!strict
-- Quests, declared as data. This keeps their progress, the quest log and the givers' conversations.
--
--	quests.add({
--		id = "rats",
--		title = "Too many rats",
--		giver = creature("elder"),
--		offer = "Will you kill three rats for me?",
--		thanks = "Peace at last!",
--		goals = { { kill = creature("rat"), count = 3 } },
--		reward = { xp = 50, items = { [item("gold")] = 20 } },
--	})

local text = require("./text")

--- Amounts, by item.
export type Items = { [number]: number }

--- It has one of `kill`, `bring`, `visit` and `custom`.
export type Task = {
	kill: number?,
	--- These items are taken when the quest is handed in.
	bring: number?,
	--- The name of a zone.
	visit: string?,
	--- A word that your script passes to `quests.advance`.
	custom: string?,
	--- 1 by default.
	count: number?,
	--- Its line in the log. By default, the name of the creature, item or zone.
	text: Text?,
	--- Where the player's arrow points. By default, at the zone to visit.
	at: Tile?,
}

export type Reward = { xp: number?, items: Items?, spell: number? }

export type Spec = {
	--- Progress is stored under this, so never change it.
	id: string,
	title: Text,
	giver: number,
	--- The creature to hand it in to. By default, the giver.
	receiver: number?,
	--- Where the arrow points to find that creature.
	receiver_at: Tile?,
	offer: Text,
	--- What the log says, and the giver when asked again. By default, the offer.
	hint: Text?,
	thanks: Text,
	--- Quests to finish first, as `quests.add` returned them.
	after: { Spec }?,
	level: number?,
	--- Given at the start, and again if they are lost. So they should have no price.
	supplies: Items?,
	--- Progress is stored by position, so add a new goal last.
	goals: { Task },
	reward: Reward?,
}

export type Status = "locked" | "too_low" | "offered" | "active" | "ready" | "done"

--- By quest id: a count for each goal, or `true` once it is done. Unknown ids are left alone.
type Progress = { [string]: { number } | boolean }

--- By quest id: where the player accepted it, until it is done.
type Origins = { [string]: Tile }

local quests = {}

local all: { Spec } = {}
local by_id: { [string]: Spec } = {}
--- The creatures whose conversation is built here, each with its extra options.
local speakers: { [number]: { Option } } = {}

local GOODBYE: Option = { label = { en = "Goodbye", es = "Adiós" } }
local REWARD: Text = { en = "\n\nReward: ", es = "\n\nRecompensa: " }

-- Progress

local function stored(ctx: Ctx, quest: Spec): ({ number } | boolean)?
	local progress: Progress? = ctx:state().quests
	return progress and progress[quest.id]
end

local function store(ctx: Ctx, quest: Spec, value: { number } | boolean)
	local state = ctx:state()
	state.quests = state.quests or {}
	state.quests[quest.id] = value
	ctx:save()
end

local function set_origin(ctx: Ctx, quest: Spec, tile: Tile?)
	local state = ctx:state()
	state.quest_origins = state.quest_origins or {}
	state.quest_origins[quest.id] = tile
end

local function have(ctx: Ctx, quest: Spec, index: number): number
	local goal, counts = quest.goals[index], stored(ctx, quest)
	local counted = if type(counts) == "table" then counts[index] or 0 else 0
	return math.min(if goal.bring then ctx:count(goal.bring) else counted, goal.count or 1)
end

function quests.status(ctx: Ctx, quest: Spec): Status
	local value = stored(ctx, quest)
	if value == true then
		return "done"
	elseif value then
		for index, goal in quest.goals do
			if have(ctx, quest, index) < (goal.count or 1) then
				return "active"
			end
		end
		return "ready"
	end
	for _, earlier in quest.after or {} :: { Spec } do
		if stored(ctx, earlier) ~= true then
			return "locked"
		end
	end
	return if ctx:level() < (quest.level or 1) then "too_low" else "offered"
end

-- The log

local function describe(ctx: Ctx, goal: Task): Text
	if goal.text then
		return goal.text
	elseif goal.kill then
		return text.of(ctx:creature_keys(goal.kill), "name")
	elseif goal.bring then
		return text.of(ctx:item_keys(goal.bring), "name")
	end
	return goal.visit or goal.custom or ""
end

local function entry(ctx: Ctx, quest: Spec): Quest
	local status = quests.status(ctx, quest)
	local goals: { Goal } = {}
	-- The whole log is one event, so a finished quest keeps only its title.
	if status == "done" then
		return { id = quest.id, title = quest.title, text = "", done = true, goals = goals }
	end
	for index, goal in quest.goals do
		goals[index] = { text = describe(ctx, goal), have = have(ctx, quest, index), need = goal.count or 1 }
	end
	local hint = quest.hint or quest.offer
	if status == "ready" then
		local name = text.of(ctx:creature_keys(quest.receiver or quest.giver), "name")
		local directions = if quest.receiver then text.join("\n", hint) else ""
		hint = text.join({ en = "Hand it in to: ", es = "Entregar a: " }, name, directions)
	end
	return { id = quest.id, title = quest.title, text = hint, done = false, goals = goals }
end

--- Where to go next. The client takes the first tile on the player's plane.
local function destinations(ctx: Ctx, quest: Spec, status: Status): { Tile }
	local origins: Origins = ctx:state().quest_origins or {}
	if status == "ready" then
		local tile = if quest.receiver then quest.receiver_at else origins[quest.id]
		return if tile then { tile } else {}
	end
	for index, goal in quest.goals do
		local tile = goal.at or (if goal.visit then place(goal.visit) else nil)
		if tile and have(ctx, quest, index) < (goal.count or 1) then
			-- The giver is the best lead to a goal on another plane.
			return { tile, origins[quest.id] }
		end
	end
	return {}
end

--- Tells the client whom to mark, and where to point.
local function show_marks(ctx: Ctx)
	local offers: { number }, receivers: { number } = {}, {}
	local places: { { quest: string, tile: Tile } } = {}
	for _, quest in all do
		local status = quests.status(ctx, quest)
		if status == "offered" then
			table.insert(offers, quest.giver)
		elseif status == "ready" then
			table.insert(receivers, quest.receiver or quest.giver)
		end
		if status == "active" or status == "ready" then
			for _, tile in destinations(ctx, quest, status) do
				table.insert(places, { quest = quest.id, tile = tile })
			end
		end
	end
	ctx:tell({ type = "quest_marks", offers = offers, receivers = receivers, places = places })
end

local function show_log(ctx: Ctx)
	local log: { Quest } = {}
	for _, quest in all do
		if stored(ctx, quest) then
			table.insert(log, entry(ctx, quest))
		end
	end
	ctx:show_quests(log)
	show_marks(ctx)
end

-- Goals

--- Adds `amount` to each unmet goal that `fits`, in the quests under way.
local function count(ctx: Ctx, amount: number, fits: (goal: Task) -> boolean)
	local has_changed = false
	for _, quest in all do
		local counts = stored(ctx, quest)
		if type(counts) ~= "table" then
			continue
		end
		for index, goal in quest.goals do
			local need = goal.count or 1
			counts[index] = counts[index] or 0
			if fits(goal) and counts[index] < need then
				counts[index] = math.min(counts[index] + amount, need)
				has_changed = true
				-- A crash may lose one rat, but not a boss.
				if counts[index] == need then
					ctx:save()
				end
			end
		end
	end
	if has_changed then
		show_log(ctx)
	end
end

--- Counts towards the character's goals that have this `custom` word.
function quests.advance(ctx: Ctx, custom: string, amount: number?)
	count(ctx, amount or 1, function(goal: Task): boolean
		return goal.custom == custom
	end)
end

local function arrive(ctx: Ctx, visited: Task)
	count(ctx, 1, function(goal: Task): boolean
		return goal == visited
	end)
end

on.kill(function(ctx: Ctx, killed: number)
	count(ctx, 1, function(goal: Task): boolean
		return goal.kill == killed
	end)
end)

on.inventory_changed(function(ctx: Ctx)
	for _, quest in all do
		for _, goal in quest.goals do
			if goal.bring and type(stored(ctx, quest)) == "table" then
				show_log(ctx)
				return
			end
		end
	end
end)

on.refresh(show_log)
on.level(show_marks)

-- Conversations

--- The line that a speaker has about a quest, if it has one.
local function topic(ctx: Ctx, quest: Spec, speaker: number): Option?
	local status, gives = quests.status(ctx, quest), speaker == quest.giver
	local receives = speaker == (quest.receiver or quest.giver)
	local function line(prefix: Text, choice: string?): Option
		local data = { id = quest.id, speaker = speaker }
		return { label = text.join(prefix, ": ", quest.title), choice = choice, data = data, disabled = not choice }
	end
	if status == "ready" and receives then
		return line({ en = "Hand in", es = "Entregar" }, "quests.finish")
	elseif (status == "ready" or status == "active") and (gives or receives) then
		return line({ en = "Under way", es = "En curso" }, "quests.remind")
	elseif status == "offered" and gives then
		return line({ en = "New quest", es = "Nueva misión" }, "quests.offer")
	elseif status == "too_low" and gives then
		return line({ en = `From level {quest.level}`, es = `Desde el nivel {quest.level}` })
	end
	return nil
end

--- Opens a speaker's conversation. It says `words`, or else its greeting.
local function converse(ctx: Ctx, speaker: number, words: Text?)
	local keys = ctx:creature_keys(speaker)
	local options: { Option } = {}
	for _, quest in all do
		local option = topic(ctx, quest, speaker)
		if option then
			table.insert(options, option)
		end
	end
	for _, option in speakers[speaker] or {} :: { Option } do
		table.insert(options, option)
	end
	if keys.comercia == "1" then
		table.insert(options, { label = { en = "Buy", es = "Comprar" }, opens = "buy" } :: Option)
		table.insert(options, { label = { en = "Sell", es = "Vender" }, opens = "sell" } :: Option)
	end
	if keys.npctype == "4" then
		table.insert(options, { label = { en = "Bank", es = "Banco" }, opens = "bank" } :: Option)
	end
	table.insert(options, GOODBYE)
	local greeting = if keys.desc then text.of(keys, "desc") else nil
	ctx:menu({ creature = speaker, text = words or greeting, options = options })
end

local function listen(speaker: number)
	if not speakers[speaker] then
		speakers[speaker] = {}
		on.talk(speaker, function(ctx: Ctx)
			converse(ctx, speaker)
		end)
	end
end

--- Attaches a choice that needs its quest to have one of these statuses. A menu can outlive a release.
local function on_choice(name: string, statuses: { Status }, handler: (ctx: Ctx, quest: Spec, speaker: number) -> ())
	on.choice(name, function(ctx: Ctx, data: any)
		local quest = by_id[data.id]
		if not quest or not table.find(statuses, quests.status(ctx, quest)) then
			refuse("no_option")
		end
		handler(ctx, quest, data.speaker)
	end)
end

--- The words, and under them the quest's reward.
local function with_reward(ctx: Ctx, words: Text, quest: Spec): Text
	local reward: Reward = quest.reward or {}
	local parts: { Text } = {}
	for thing, amount in reward.items or {} :: Items do
		table.insert(parts, text.join(text.of(ctx:item_keys(thing), "name"), if amount > 1 then ` ×{amount}` else ""))
	end
	if reward.spell then
		table.insert(parts, text.of(ctx:spell_keys(reward.spell), "name"))
	end
	if reward.xp then
		table.insert(parts, text.join(`{reward.xp} `, { en = "experience", es = "de experiencia" }))
	end
	for index, part in parts do
		words = text.join(words, if index == 1 then REWARD else ", ", part)
	end
	return words
end

local function supply(ctx: Ctx, quest: Spec)
	for thing, amount in quest.supplies or {} :: Items do
		if ctx:count(thing) < amount then
			ctx:give(thing, amount - ctx:count(thing))
		end
	end
end

on_choice("quests.offer", { "offered" }, function(ctx: Ctx, quest: Spec, speaker: number)
	local data = { id = quest.id, speaker = speaker }
	local options: { Option } = {
		{ label = { en = "Accept", es = "Aceptar" }, choice = "quests.accept", data = data },
		{ label = { en = "Not now", es = "Ahora no" }, opens = "talk" },
	}
	ctx:menu({ creature = speaker, text = with_reward(ctx, quest.offer, quest), options = options })
end)

on_choice("quests.accept", { "offered" }, function(ctx: Ctx, quest: Spec)
	store(ctx, quest, table.create(#quest.goals, 0))
	set_origin(ctx, quest, ctx:tile())
	supply(ctx, quest)
	-- One who already stands in a zone will not enter it.
	for _, zone in ctx:zones(ctx:tile()) do
		for _, goal in quest.goals do
			if goal.visit and string.lower(goal.visit) == string.lower(zone.name or "") then
				arrive(ctx, goal)
			end
		end
	end
	show_log(ctx)
end)

on_choice("quests.remind", { "active", "ready" }, function(ctx: Ctx, quest: Spec, speaker: number)
	if speaker == quest.giver then
		supply(ctx, quest)
	end
	converse(ctx, speaker, quest.hint or quest.offer)
end)

-- A hook is a transaction. If the reward does not fit, nothing here happens: the player is told
-- that the bag is full, and can try again.
on_choice("quests.finish", { "ready" }, function(ctx: Ctx, quest: Spec, speaker: number)
	for _, goal in quest.goals do
		if goal.bring and not ctx:take(goal.bring, goal.count) then
			refuse("no_item")
		end
	end
	store(ctx, quest, true)
	set_origin(ctx, quest, nil)
	local reward: Reward = quest.reward or {}
	for thing, amount in reward.items or {} :: Items do
		ctx:give(thing, amount)
	end
	if reward.xp then
		ctx:give_xp(reward.xp)
	end
	if reward.spell then
		ctx:teach(reward.spell)
	end
	show_log(ctx)
	converse(ctx, speaker, with_reward(ctx, quest.thanks, quest))
end)

-- Declarations

--- Declares a quest. Call it at the top of a file, not in a hook.
function quests.add(quest: Spec): Spec
	for _, field in { "id", "title", "giver", "offer", "thanks", "goals" } do
		if (quest :: any)[field] == nil then
			error(`a quest needs its \`{field}\``, 2)
		end
	end
	if by_id[quest.id] then
		error(`there is a quest "{quest.id}" already`, 2)
	end
	for _, goal in quest.goals do
		if type(goal.kill or goal.bring) ~= "number" and type(goal.visit or goal.custom) ~= "string" then
			error('a goal needs kill = creature("..."), bring = item("..."), visit = "..." or custom = "..."', 2)
		end
		if goal.visit then
			on.zone_enter(goal.visit, function(ctx: Ctx)
				arrive(ctx, goal)
			end)
		end
	end
	table.insert(all, quest)
	by_id[quest.id] = quest
	listen(quest.giver)
	listen(quest.receiver or quest.giver)
	return quest
end

--- Adds a line to a giver's conversation. Use it in place of `on.talk`, which this library has taken.
function quests.add_option(speaker: number, option: Option)
	listen(speaker)
	table.insert(speakers[speaker], option)
end

return quests
