"""A player whose gateways and shard go away. The test that runs this does what it prints."""

import sys

from driver import Player, chromium

WATCH = """() => {
    globalThis.seen = { logins: 0, banners: [] };
    pampa.client.on("login", () => seen.logins++);
    pampa.client.on("status", () => {
        const banner = document.getElementById("banner");
        if (banner.checkVisibility()) seen.banners.push(banner.textContent);
    });
}"""


def plays_on(player, tile, bag):
    """Returns the tile after a further step."""
    player.playing()
    assert player.page.locator("#banner").is_hidden()
    assert player.bag == bag
    # A villager may have taken the tile meanwhile.
    assert abs(player.tile[0] - tile[0]) + abs(player.tile[1] - tile[1]) <= 1, (player.tile, tile)
    player.walk_to(tile[0], tile[1] + 2)
    return player.tile


with chromium() as browser:
    ana = Player(browser, sys.argv[1]).register("Ana")
    ana.wait("pampa.client.details.inventory.length")
    ana.get(WATCH)
    x, y = ana.tile
    ana.walk_to(x, y + 3)
    tile, bag = ana.tile, ana.bag

    for logins, request in enumerate(["kill the gateway", "stop the gateway"]):
        ana.get("seen.banners = []")
        print(request)
        ana.wait("(before) => seen.logins > before", logins)
        assert "The connection was lost. Reconnecting…" in ana.get("seen.banners")
        tile = plays_on(ana, tile, bag)

    print("stop the shard")
    ana.shows("#banner", "out of service")
    print("start a shard")
    plays_on(ana, tile, bag)
    assert ana.get("seen.logins") == 2
    ana.close()
