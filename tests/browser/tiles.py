"""Reads back the pixels of flips/flips.tmx.

Its first tile has red, green, blue and yellow quarters, its second is white and its third black.
"""

import sys

from driver import Player, chromium

COLOURS = {
    (255, 0, 0): "r",
    (0, 255, 0): "g",
    (0, 0, 255): "b",
    (255, 255, 0): "y",
    (255, 255, 255): "w",
    (0, 0, 0): "k",
}
# Row by row, for the flips none, D, V, VD, H, HD, HV and HVD. Tiled makes HD a quarter turn right.
FLIPPED = ["rgby", "rbgy", "byrg", "gyrb", "gryb", "bryg", "ybgr", "ygbr"]

QUARTERS = """([east, south]) => {
    const { camera } = pampa.screen, { start } = pampa.client.world.manifest;
    const context = document.getElementById("scene").getContext("2d");
    return [[0.4, 0.25], [0.6, 0.25], [0.4, 0.7], [0.6, 0.7]].map(([x, y]) => {
        const [left, top] = [camera.toX(start.x + east + x), camera.toY(start.y + south + y)];
        return [...context.getImageData(left, top, 1, 1).data.slice(0, 3)];
    });
}"""


def letters(player, east, south):
    return "".join(COLOURS.get(tuple(rgb), "?") for rgb in player.get(QUARTERS, [east, south]))


with chromium() as browser:
    ana = Player(browser, sys.argv[1]).register("Ana")
    ana.wait(f"({QUARTERS})([3, 2]).flat().every((channel) => channel === 255)")

    assert [letters(ana, column - 4, -2) for column in range(8)] == FLIPPED
    half_black = ana.get(QUARTERS, [-2, 2])[0]
    assert all(120 < channel < 135 for channel in half_black), half_black

    assert "w" not in letters(ana, 0, 0)[:2], "the character is drawn over the ground"
    ana.step(1)
    ana.drawn()
    hidden = ana.get(QUARTERS, [1, 0])
    assert 0 < max(map(max, hidden)) < 100, "the character shows only faintly through Over"

    # An observer that is made later runs later, and still before the page is painted.
    ana.get(f"""() => new ResizeObserver(() => {{
        (globalThis.painted ??= []).push(({QUARTERS})([3, 2]).flat());
    }}).observe(document.getElementById("stage"))""")
    ana.wait("globalThis.painted")
    ana.page.set_viewport_size({"width": 640, "height": 400})
    ana.wait("painted.length > 1")
    assert ana.get("painted[1]") == [255] * 12, "a resize shows no blank frame"
    ana.close()
