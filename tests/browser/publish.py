"""A release raises a wall where the player stands, and adds a command. The page is not reloaded."""

import sys

from driver import Player, chromium

WALL = 0x0F

COLOUR = """([x, y]) => {
    const { camera } = pampa.screen, context = document.getElementById("scene").getContext("2d");
    return context.getImageData(camera.toX(x + 0.5), camera.toY(y + 0.5), 1, 1).data.join();
}"""

with chromium() as browser:
    ana = Player(browser, sys.argv[1]).register("Ana")
    x, y = ana.tile
    ana.walk_to(x + 2, y)
    ana.say("/fish")
    ana.shows("#log", "The game has no such command.")
    ana.drawn()
    far_end = [x + 2, y + 3]
    before = ana.get(COLOUR, far_end)
    ana.get("() => { pampa.client.on('status', (status) => { globalThis.upset = status; }); }")

    print("publish a wall")
    ana.wait(f"([x, y]) => pampa.client.world.terrain(0, x, y) & {WALL}", far_end)
    ana.wait("(x) => pampa.client.pose.x !== x", x + 2)
    assert ana.tile in [(x + 1, y), (x + 3, y)], ana.tile
    ana.drawn()
    ana.wait(f"([tile, before]) => ({COLOUR})(tile) !== before", [far_end, before])

    ana.say("/fish")
    ana.shows("#log .problem:last-child", "No bait.")
    ana.say("/Fish a big worm")
    ana.shows("#log", "You fish with a big worm")
    for side in x + 1, x + 3:
        ana.walk_to(side, y)
    assert ana.get("globalThis.upset") is None
    ana.close()
