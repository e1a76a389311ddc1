"""Argentum's first town in the art of its own client. A second argument is a picture to write."""

import sys

from driver import Player, chromium

IMAGES = """() => new Set(performance.getEntriesByType("resource")
    .map(({ name }) => name).filter((name) => name.includes("/images/"))).size"""
ALL_IMAGES = """async () => {
    const atlas = await (await fetch(`/world/${pampa.client.world.manifest.atlas}`)).json();
    return new Set(Object.values(atlas.graphics).map(({ image }) => image)).size;
}"""
# Notes each graphic that is asked for and drawn, and its frame.
WATCH = """() => {
    const { atlas } = pampa.client.world, draw = atlas.draw.bind(atlas);
    globalThis.drawn = {};
    atlas.draw = (context, entry, left, top, size, ms = 0) =>
        draw(context, entry, left, top, size, ms)
        && Boolean((drawn[entry] ??= new Set()).add(atlas.frame(entry, ms)));
}"""
HAS_DRAWN = """(part) => Object.values(pampa.client.world.atlas.figures[part])
    .some(({ graphics }) => graphics.some((graphic) => drawn[graphic]))"""
WALKS = """() => pampa.client.world.atlas.figures.body[1].graphics
    .some((graphic) => drawn[graphic]?.size > 1)"""

with chromium() as browser:
    ana = Player(browser, sys.argv[1]).register("Ana")
    ana.get(WATCH)
    for part in ["body", "head"]:
        ana.wait(HAS_DRAWN, part)
    ana.wait("Object.keys(drawn).length > 30")
    assert 0 < ana.get(IMAGES) < ana.get(ALL_IMAGES) / 2

    for way in [2, 0] * 20:
        if not ana.get(WALKS):
            ana.step(way)
    assert ana.get(WALKS)
    if len(sys.argv) > 2:
        ana.page.screenshot(path=sys.argv[2])
    ana.close()
