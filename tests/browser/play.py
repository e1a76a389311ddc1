"""Two players meet, talk, cross a shard border, and fight. The address adds 300 ms of lag."""

import sys

from driver import Player, chromium

MARKUP = "<img src=x onerror=alert(1)> ¡hola!"

# The nearest two free tiles that a step east or south joins, and that two shards own.
FIND_BORDER = """async () => {
    const { client } = pampa, { world, pose } = client;
    const owners = await world.owners();
    const owner = (x, y) => owners[world.entry(0, x, y)?.id];
    const free = (x, y) => !(world.terrain(0, x, y) & 0x9f) && !client.view.at({ x, y }).length;
    const found = [];
    const near = (at) => Array.from({ length: 41 }, (_, index) => at - 20 + index);
    for (const y of near(pose.y)) for (const x of near(pose.x)) {
        for (const [way, toX, toY] of [[1, x + 1, y], [2, x, y + 1]]) {
            if (free(x, y) && free(toX, toY) && owner(x, y) !== owner(toX, toY)) {
                found.push([Math.hypot(x - pose.x, y - pose.y), [x, y], way, [toX, toY]]);
            }
        }
    }
    return found.sort((a, b) => a[0] - b[0])[0]?.slice(1);
}"""

OWNERS_DIFFER = """async (tiles) => {
    const { world } = pampa.client, owners = await world.owners();
    return new Set(tiles.map(([x, y]) => owners[world.entry(0, x, y).id])).size === 2;
}"""

# Notes whatever a player would notice of the other, and of their own steps.
WATCH = """(other) => {
    const { client } = pampa;
    const seen = globalThis.seen = { freed: 0, moves: [], ahead: 0, corrected: 0 };
    client.view.on("freed", ({ id }) => { seen.freed += id === other; });
    client.view.on("moved", ({ id, x, y }) => id === other && seen.moves.push([x, y]));
    client.on("pose", (pose, corrected) => {
        const { x, y } = client.prediction.confirmed;
        seen.ahead += pose.x !== x || pose.y !== y;
        seen.corrected += corrected;
    });
}"""

# Chooses prey as a click would, until some dies and leaves something. Returns that item.
HUNT = """() => {
    const { client, pilot, actors } = pampa, { pose, world, view } = client;
    const far = ({ x, y }) => Math.abs(x - pose.x) + Math.abs(y - pose.y);
    if (!globalThis.hunt) {
        globalThis.hunt = { blows: 0, kills: 0, fresh: [] };
        view.on("entered", (entity) => {
            const { x, y } = client.pose;
            if (entity.kind === 2 && Math.hypot(entity.x - x, entity.y - y) < 5) {
                hunt.fresh.push(entity);
            }
        });
        view.on("event", () => { hunt.blows += actors.floats.length; });
        client.on("event", (bytes) => {
            hunt.kills += new TextDecoder().decode(bytes).includes("killed");
        });
    }
    const loot = hunt.fresh.find((item) => view.entities.has(item.id));
    if (hunt.kills && loot) {
        pilot.goal = undefined;
        return loot;
    }
    if (pilot.goal?.id) return;
    const prey = [...actors.all.values()]
        .filter(({ entity: { kind, x, y }, state }) =>
            kind === 1 && state.hp && state.max_hp <= 30 && !(world.terrain(0, x, y) & 0x10))
        .sort((a, b) => far(a.entity) + a.state.hp - far(b.entity) - b.state.hp)[0];
    if (prey) pilot.choose(prey.entity);
    else pilot.goal ??= { x: pose.x + 20, y: pose.y };
}"""


PUT_ASIDE = """([x, y]) => {
    const far = (it) => Math.max(Math.abs(it.x - x), Math.abs(it.y - y));
    const crowds = ({ entity }) => entity.kind === 1 && far(entity) <= 2;
    return far(pampa.client.pose) === 1 && [...pampa.actors.all.values()].some(crowds);
}"""


def talk(ana, bo):
    ana.say(MARKUP)
    bo.shows("#log", f"Ana: {MARKUP}")
    assert bo.get("(id) => pampa.actors.all.get(id).speech.text", ana.id) == MARKUP
    assert bo.page.locator("#log img").count() == 0
    bo.say("/w ana a secret")
    ana.shows("#log", "From Bo O'Neil: a secret")
    ana.say("/r kept")
    bo.shows("#log", "From Ana: kept")


def cross(walker, watcher):
    """Tries again if a villager gets in the way, or the border moves meanwhile."""
    for _ in range(10):
        start, direction, end = walker.wait(FIND_BORDER)
        walker.walk_to(*start)
        watcher.sees(walker.id, start)
        walker.get(WATCH, watcher.id)
        watcher.get(WATCH, walker.id)
        walker.step(direction)
        watcher.sees(walker.id, walker.tile)
        own, other = walker.get("seen"), watcher.get("seen")
        assert own["freed"] == other["freed"] == 0, (own, other)
        if walker.tile == tuple(end) and walker.get(OWNERS_DIFFER, [start, end]):
            assert own["ahead"] and not own["corrected"], own
            assert other["moves"] == [end], other
            return
    raise AssertionError("no crossing went undisturbed")


def fight_and_keep_the_loot(player):
    player.wait("pampa.actors.own.state.weapon")
    before = player.bag
    loot = player.wait(HUNT)
    assert player.get("hunt.blows") > 0, "no damage was shown"

    # A creature or another item on that tile takes the click.
    kind = loot["definition"]
    for _ in range(10):
        player.click_tile(loot["x"], loot["y"])
        player.wait("pampa.pilot.isIdle && !pampa.client.prediction.pending.length")
        if player.bag.get(kind) != before.get(kind):
            break
    player.shows("#log", "You take")
    player.wait("!pampa.client.prediction.pending.length")
    after, tile = player.bag, player.tile
    assert after[kind] >= before.get(kind, 0) + loot["amount"], (before, loot, after)

    player.load(player.page.url)
    assert player.playing().bag == after
    # A creature that has taken the tile meanwhile puts the player on the next free one.
    assert player.tile == tile or player.get(PUT_ASIDE, tile), (player.tile, tile)
    player.wait("(n) => document.querySelectorAll('#slots button').length === n", len(after))


with chromium() as browser:
    ana = Player(browser, sys.argv[1]).register("Ana")
    bo = Player(browser, sys.argv[1]).register("Bo O'Neil")
    ana.sees(bo.id, bo.tile)
    bo.sees(ana.id, ana.tile)
    talk(ana, bo)
    assert ana.wait("pampa.client.connection.roundTripMs") >= 300
    cross(ana, bo)
    cross(bo, ana)
    bo.close()
    fight_and_keep_the_loot(ana)
    ana.close()
