local play = require("./lib/play")

local ROSA, TITO, ANSELMO = creature("rosa"), creature("tito"), creature("anselmo")
local GOLD, MEAT, LETTER = item("gold"), item("meat"), item("letter")

test("a new player can finish every quest before the cave, and is then ready for it", function(world)
	local ana = world:join("Ana")
	local function finish(receiver, title, id)
		play.hand_in(world, ana, receiver, title)
		expect(play.quest(world, ana, id).done, true)
	end

	play.accept(world, ana, ROSA, "Rats in the Maize")
	play.kill(world, ana, creature("black_rat"), 5)
	finish(ROSA, "Rats in the Maize", "rats")

	play.accept(world, ana, TITO, "Sunday's Asado")
	world:give(ana, MEAT, 5)
	expect(play.quest(world, ana, "asado").goals[1].have, 4)
	finish(TITO, "Sunday's Asado", "asado")
	expect(world:count(ana, MEAT), 1)

	play.accept(world, ana, ANSELMO, "Listen to the Wind")
	world:teleport(ana, place("Heron Lake"))
	finish(ANSELMO, "Listen to the Wind", "lake")

	play.accept(world, ana, ANSELMO, "Three Gusts")
	for _ = 1, 3 do
		local sheep = world:spawn(creature("sheep"), ana)
		world:command(ana, { type = "cast", spell = spell("pampero"), target = sheep })
		world:advance(1)
	end
	finish(ANSELMO, "Three Gusts", "gusts")

	play.accept(world, ana, ROSA, "A Letter to Caldén")
	finish(creature("ayelen"), "A Letter to Caldén", "letter")
	expect(world:count(ana, LETTER), 0)

	play.accept(world, ana, creature("captain"), "The West Road")
	world:teleport(ana, place("Camp of the Ceibo Goblins"))
	play.kill(world, ana, creature("goblin"), 6)
	finish(creature("captain"), "The West Road", "goblins")

	play.accept(world, ana, creature("warden"), "The Fire Below")
end)

test("a quest waits for its level, or for the one before it", function(world)
	local ana = world:join("Ana")
	play.talk(world, ana, ROSA)
	expect(play.labels(world, ana), { "New quest: Rats in the Maize", "Goodbye" })
	play.talk(world, ana, creature("captain"))
	expect(play.try(world, ana, "From level 3"), "no_option")
end)

test("the marks show who has a quest, where to go, and the way back", function(world)
	local ana = world:join("Ana")
	local function marks()
		return world:last(ana, "quest_marks")
	end
	world:command(ana, { type = "refresh" })
	expect(#marks().offers, 3)
	assert(table.find(marks().offers, ROSA), "Doña Rosa has no mark")

	play.accept(world, ana, ROSA, "Rats in the Maize")
	expect(table.find(marks().offers, ROSA), nil)
	assert(distance(marks().places[1].tile, world:tile(world:find(creature("black_rat")))) < 12, "no rats are there")

	play.kill(world, ana, creature("black_rat"), 5)
	expect(marks().receivers, { ROSA })
	assert(distance(marks().places[1].tile, world:tile(world:find(ROSA))) <= 3, "it does not lead back")
end)

test("a reward waits for room in the bag, and is given once", function(world)
	local ana = world:join("Ana")
	play.accept(world, ana, TITO, "Sunday's Asado")
	world:give(ana, MEAT, 8)
	-- A stack that can hold no more joins no other.
	for _ = #world:inventory(ana) + 1, 30 do
		world:give(ana, item("bone"), 2 ^ 32 - 1)
	end
	play.talk(world, ana, TITO)
	expect(play.try(world, ana, "Hand in"), "full")
	expect({ world:count(ana, MEAT), world:count(ana, GOLD) }, { 8, 50 })

	world:command(ana, { type = "drop", item = play.stack(world, ana, item("bone")) })
	play.choose(world, ana, "Hand in")
	world:crash(world:tile(ana))
	play.talk(world, ana, TITO)
	expect(play.labels(world, ana), { "Buy", "Sell", "Goodbye" })
	expect({ world:count(ana, MEAT), world:count(ana, GOLD) }, { 4, 90 })
end)

test("a lost letter is replaced, and the log comes back after a login", function(world)
	local ana = world:join("Ana")
	play.accept(world, ana, ROSA, "Rats in the Maize")
	play.kill(world, ana, creature("black_rat"), 5)
	play.hand_in(world, ana, ROSA, "Rats in the Maize")
	play.accept(world, ana, ROSA, "A Letter to Caldén")
	world:command(ana, { type = "drop", item = play.stack(world, ana, LETTER) })
	play.talk(world, ana, ROSA)
	play.choose(world, ana, "Under way")
	play.choose(world, ana, "Under way")
	expect(world:count(ana, LETTER), 1)

	world:log_out(ana)
	world:log_in(ana)
	world:events(ana)
	world:command(ana, { type = "refresh" })
	expect(#play.heard(world, ana, "quests")[1].quests, 2)
end)
