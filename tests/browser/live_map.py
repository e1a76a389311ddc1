"""The live map follows a cluster that the caller changes when asked to."""

import io
import sys

from PIL import Image, ImageChops

from driver import Tab, chromium

OWNERS = """(count) => {
    const owners = [...document.querySelectorAll(".region")].map((it) => it.dataset.owner);
    const rows = document.querySelectorAll("#shards tr").length;
    return new Set(owners).size === count && rows === count && !owners.includes("") && owners;
}"""
DRAWN = "(kind) => document.querySelector(`path.${kind}`)?.getAttribute('d')"


def picture(tab):
    return Image.open(io.BytesIO(tab.page.locator("#map").screenshot())).convert("RGB")


with chromium() as browser:
    tab = Tab(browser, sys.argv[1], viewport={"width": 1000, "height": 600})
    before = tab.wait(OWNERS, 2)
    tab.shows("#totals", f"1 player · 2 shards · 1 gateway · {len(before)} regions")
    tab.shows("#shards", "µs")
    tab.wait(DRAWN, "players")
    first = picture(tab)

    print("add two shards")
    tab.wait(DRAWN, "moved")
    after = tab.wait(OWNERS, 4)
    for new_owner in set(after) - set(before):
        tab.shows("#history", f"to {new_owner}")
    tab.wait("!document.getAnimations().length")
    changed = ImageChops.difference(first, picture(tab)).convert("L").histogram()
    assert sum(changed[16:]) > sum(changed) / 20, "the regions that moved have new colours"

    tab.page.fill("#search", " ñan")
    tab.shows("#found", "Ñandú <b> on ")
    tab.shows("#map", "Ñandú <b>")
    tab.page.fill("#search", "%")
    tab.shows("#found", "Nobody")

    print("kill a shard")
    tab.shows("#history", "failed over with")
    tab.wait(OWNERS, 3)

    print("stop the map")
    tab.shows("#trouble", "does not answer")
    tab.close()
