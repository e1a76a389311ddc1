local play = require("./lib/play")

local GOLD = item("gold")

test("the merchant buys and sells, and the banker banks", function(world)
	local ana = world:join("Ana")
	play.talk(world, ana, creature("merchant"))
	play.choose(world, ana, "Buy")
	expect(play.try(world, ana, item("sword")), "too_poor")
	play.choose(world, ana, item("potion"), 2)
	expect({ world:count(ana, item("potion")), world:count(ana, GOLD) }, { 7, 28 })

	play.choose(world, ana, "Back")
	play.choose(world, ana, "Sell")
	local worth = 0
	for _, option in world:last(ana, "menu").options do
		worth += (option.price or 0) * (option.amount or 0)
	end
	assert(worth < 30, `the starting kit sells for {worth}`)
	play.choose(world, ana, item("dagger"))
	expect(world:count(ana, GOLD), 31)

	play.talk(world, ana, creature("banker"))
	play.choose(world, ana, "Bank")
	assert(world:last(ana, "bank"), "the bank did not open")
end)

test("the teacher's scrolls teach spells that hurt and heal", function(world)
	local ana = world:join("Ana")
	world:give(ana, GOLD, 300)
	play.talk(world, ana, creature("anselmo"))
	play.choose(world, ana, "Buy")
	for _, scroll in { item("spark_scroll"), item("mend_scroll"), item("firebolt_scroll") } do
		play.choose(world, ana, scroll)
		play.use(world, ana, scroll)
	end
	for _, harmful in { spell("spark"), spell("firebolt") } do
		local deer = world:spawn(creature("deer"), ana)
		world:command(ana, { type = "cast", spell = harmful, target = deer })
		world:advance(1)
		expect(play.heard(world, ana, "hurt")[1].about, deer)
	end
	world:set_public(ana, "hp", 10)
	world:command(ana, { type = "cast", spell = spell("mend") })
	assert(world:public(ana).hp >= 30, "she was not healed")
end)
