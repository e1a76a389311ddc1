"""Pace, diagonals and a push at a shard border, under lag. The game is games/showcase."""

import sys

from driver import Player, chromium

# The first column of the second shard.
BORDER = 82

ORDER = "(order) => pampa.client.act({ game: new TextEncoder().encode(JSON.stringify(order)) })"

# Notes the column of each pose that is predicted, and of each frame that is drawn.
WATCH = """() => {
    const seen = globalThis.seen = { poses: [], frames: [], ahead: 0 };
    pampa.client.on("pose", ({ x }) => {
        seen.poses.push(x);
        seen.ahead += x !== pampa.client.prediction.confirmed.x;
    });
    const note = () => {
        seen.frames.push(pampa.actors.own.motion.x);
        requestAnimationFrame(note);
    };
    note();
}"""


def put(player, x, y):
    player.get(ORDER, {"Teleport": {"plane": 0, "x": x, "y": y}})
    player.wait("([x, y]) => pampa.client.pose.x === x && pampa.client.pose.y === y", [x, y])
    player.drawn()


def watch(player, action):
    """Demands that the character went only east meanwhile, and over the border."""
    player.get(WATCH)
    action()
    player.drawn()
    seen = player.get("seen")
    for columns in seen["poses"], seen["frames"]:
        assert columns == sorted(columns) and columns[-1] >= BORDER, seen
    return seen


def walk_over(player, step_ms):
    put(player, BORDER - 3, 30)
    player.wait("(ms) => pampa.client.stepMs === ms", step_ms)
    assert watch(player, lambda: player.walk_to(BORDER + 2, 30))["ahead"]


def step_diagonally(player):
    player.get("pampa.pilot.press(0, 1)")
    player.wait("(x) => pampa.client.prediction.confirmed.x === x", BORDER)


def knock(attacker, target):
    attacker.sees(target.id, (BORDER - 1, 40))
    attacker.get(ORDER, {"Knock": target.id})
    target.wait("(x) => pampa.client.pose.x === x", BORDER + 2)


with chromium() as browser:
    ana = Player(browser, sys.argv[1]).register("Ana")
    bo = Player(browser, sys.argv[1]).register("Bo")
    put(bo, BORDER - 2, 40)
    ana.get(ORDER, {"Ride": True})
    walk_over(ana, 100)

    put(ana, BORDER - 1, 35)
    assert watch(ana, lambda: step_diagonally(ana))["ahead"]
    assert ana.tile == (BORDER, 34)

    put(ana, BORDER - 1, 40)
    watch(ana, lambda: knock(bo, ana))
    assert ana.get("pampa.client.pose.heading") == 1

    # It wears off after five seconds, perhaps in the middle of the walk.
    put(ana, BORDER - 3, 30)
    bo.get(ORDER, {"Poison": ana.id})
    walk_over(ana, 300)
    ana.close()
    bo.close()
