local play = require("./lib/play")

test("the pampero blows a creature away", function(world)
	local ana = world:join("Ana")
	play.accept(world, ana, creature("anselmo"), "Listen to the Wind")
	world:teleport(ana, place("Heron Lake"))
	play.hand_in(world, ana, creature("anselmo"), "Listen to the Wind")

	local cast = { type = "cast", spell = spell("pampero"), target = world:find(creature("anselmo")) }
	expect(world:refusal(ana, cast), "not_attackable")
	expect(world:sheet(ana).mana, world:sheet(ana).max_mana)

	world:teleport(ana, offset(place("start"), 0, 4))
	cast.target = world:spawn(creature("deer"), ana)
	world:teleport(cast.target, offset(place("start"), 0, 5))
	world:command(ana, cast)
	world:advance(0.2)
	assert(distance(world:tile(ana), world:tile(cast.target)) >= 3, "the deer was not pushed")
	expect(world:last(ana, "hurt").damage, 5)
end)

test("Homeward takes home only a caster who stands still", function(world)
	local ana = world:join("Ana")
	play.accept(world, ana, creature("rosa"), "Rats in the Maize")
	play.kill(world, ana, creature("black_rat"), 5)
	play.hand_in(world, ana, creature("rosa"), "Rats in the Maize")
	play.accept(world, ana, creature("rosa"), "A Letter to Caldén")
	play.hand_in(world, ana, creature("ayelen"), "A Letter to Caldén")

	world:command(ana, { type = "cast", spell = spell("homeward") })
	world:teleport(ana, place("Caldén"))
	world:advance(5)
	expect(world:last(ana, "notice").text.en, "The spell is broken.")

	world:command(ana, { type = "cast", spell = spell("homeward") })
	world:advance(5)
	assert(distance(world:tile(ana), place("Ombú")) <= 1, "she is not in Ombú")
end)
