local play = require("./lib/play")

local WARDEN, DRAGON, FLAME, GUIDE = creature("warden"), creature("dragon"), creature("flame"), creature("guide")
local GEAR = { item("axe"), item("leather"), item("shield"), item("helmet") }

--- A character of level 4 beside the warden.
local function veteran(world, name)
	local player = world:join(name)
	while world:sheet(player).level < 4 do
		play.slay(world, player, world:spawn(DRAGON, player))
	end
	play.talk(world, player, WARDEN)
	return player
end

local function invite(world, host, guest, name)
	world:command(host, { type = "invite", name = name })
	world:advance(0.5)
	world:command(guest, { type = "join_party" })
	world:advance(0.5)
end

local function ask(world, player, who, label)
	play.talk(world, player, who)
	play.choose(world, player, label)
	world:advance(0.5)
end

local function plane(world, player)
	return world:tile(player).plane
end

test("the warden opens one cave for those of a party who are near", function(world)
	local ana = veteran(world, "Ana")
	local bo, cy = world:join("Bo", world:tile(ana)), world:join("Cy")
	ask(world, bo, WARDEN, "Open the cave")
	expect(plane(world, bo), 0)

	invite(world, ana, bo, "Bo")
	invite(world, ana, cy, "Cy")
	ask(world, ana, WARDEN, "Open the cave")
	local cave = plane(world, ana)
	assert(cave > map_tile("38", 0, 0).plane, "she is not in a copy")
	expect({ plane(world, bo), plane(world, cy) }, { cave, 0 })

	world:crash(world:tile(ana))
	expect({ plane(world, ana), plane(world, bo) }, { cave, cave })

	ask(world, ana, GUIDE, "Take me out")
	ask(world, ana, WARDEN, "Open the cave")
	expect(plane(world, ana), 0)
	ask(world, ana, WARDEN, "Return to my cave")
	expect(plane(world, ana), cave)

	ask(world, ana, GUIDE, "Take me out")
	ask(world, bo, GUIDE, "Take me out")
	world:advance(4 * 60)
	ask(world, ana, WARDEN, "Return to my cave")
	expect(world:last(ana, "notice").text.en, "That cave has closed.")

	world:skip(11 * 60)
	ask(world, ana, WARDEN, "Open the cave")
	assert(plane(world, ana) ~= 0 and plane(world, ana) ~= cave, "no new cave was opened")
end)

test("the dragon warns before it burns, and summons once for each phase", function(world)
	local ana = veteran(world, "Ana")
	ask(world, ana, WARDEN, "Open the cave")
	local dragon = world:find(DRAGON, world:tile(ana))
	local function wait_for_breath()
		world:events(ana)
		for _ = 1, 60 do
			world:set_public(ana, "hp", 130)
			for _, speech in play.heard(world, ana, "spoke") do
				if speech.text.en == "Burn!" then
					return
				end
			end
			world:advance(0.2)
		end
		error("the dragon did not breathe")
	end
	local function is_burnt()
		world:advance(2.2)
		for _, wound in play.heard(world, ana, "hurt") do
			if wound.damage == 40 then
				return true
			end
		end
		return false
	end

	world:teleport(ana, world:tile(dragon))
	wait_for_breath()
	expect(is_burnt(), true)
	wait_for_breath()
	world:teleport(ana, offset(world:tile(ana), 0, 3))
	expect(is_burnt(), false)

	world:set_public(dragon, "hp", 300)
	world:advance(1)
	expect(#world:all(FLAME), 2)
	world:crash(world:tile(dragon))
	world:advance(1)
	expect(#world:all(FLAME), 2)
end)

test("three players of level 4 beat the dragon, and finish the quest", function(world)
	local ana = veteran(world, "Ana")
	play.accept(world, ana, creature("captain"), "The West Road")
	world:teleport(ana, place("Camp of the Ceibo Goblins"))
	play.kill(world, ana, creature("goblin"), 6)
	play.hand_in(world, ana, creature("captain"), "The West Road")
	play.accept(world, ana, WARDEN, "The Fire Below")

	local party = { ana, veteran(world, "Bo"), veteran(world, "Cy") }
	invite(world, ana, party[2], "Bo")
	invite(world, ana, party[3], "Cy")
	for _, player in party do
		world:give(player, item("potion"), 5)
		for _, gear in GEAR do
			world:give(player, gear)
			play.use(world, player, gear)
		end
	end
	ask(world, ana, WARDEN, "Open the cave")

	-- They strike and drink, and do not even dodge.
	local dragon = world:find(DRAGON, world:tile(ana))
	for _ = 1, 60 do
		for _, player in party do
			if not world:has(dragon) then
				break
			elseif world:public(player).hp < 80 and world:count(player, item("potion")) > 0 then
				play.use(world, player, item("potion"))
			end
			play.attack(world, player, dragon)
		end
		if not world:has(dragon) then
			break
		end
		world:advance(0.5)
	end
	assert(not world:has(dragon), "the dragon lives")

	ask(world, ana, GUIDE, "Take me out")
	play.hand_in(world, ana, WARDEN, "The Fire Below")
	expect(play.quest(world, ana, "dragon").done, true)
end)
