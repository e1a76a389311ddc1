"""Channels, mail, the bank, several characters, and the staff's changes to the world."""

import sys

from driver import Player, chromium

MARKUP = "<img src=x onerror=alert(1)>"
IS_SEEN = "(id) => pampa.client.view.entities.has(id)"
IS_LIVE = "([x, y]) => Boolean(pampa.client.view.liveTiles.at(0, x, y))"


def chat(ana, gil):
    for player in ana, gil:
        player.say("/join trade")
        player.shows("#log", "trade")
    ana.say(f"/c trade {MARKUP}")
    gil.shows("#log .channel", MARKUP)
    assert gil.page.locator("#log img").count() == 0
    ana.say("/friend gil")
    ana.shows("#log", "Gil")


def bank(player):
    before = player.wait("pampa.client.details.inventory.length")
    player.say("/bank")
    player.page.locator("#slots button").last.click()
    player.page.click("#deposit")
    player.wait("(n) => pampa.client.details.inventory.length === n", before - 1)
    player.page.locator("#bank-slots button").first.click()
    player.wait("(n) => pampa.client.details.inventory.length === n", before)
    player.page.click("#close-bank")


def change_the_world(gil, ana):
    print("make Gil staff")
    gil.wait("JSON.parse(new TextDecoder().decode(pampa.client.details.sheet)).staff")
    x, y = gil.playing().tile
    gil.say(f"/wall {x + 1} {y}")
    for player in gil, ana:
        player.wait(IS_LIVE, [x + 1, y])
    assert not gil.get("pampa.client.isPassable(pampa.client.pose, 1)")

    ana.wait(IS_SEEN, gil.id)
    gil.say("/hide")
    ana.wait(f"(id) => !({IS_SEEN})(id)", gil.id)
    gil.wait("pampa.actors.own.opacity < 1")
    gil.say("/pace 100")
    gil.wait("pampa.client.stepMs === 100")

    gil.say(f"/instance {x} {y}")
    gil.wait("pampa.client.view.instance && document.getElementById('instance').checkVisibility()")
    assert not gil.get(IS_SEEN, ana.id) and not gil.get(IS_LIVE, [x + 1, y])
    gil.walk_to(x + 1, y)


def write_to_another_character(ana, gil):
    ana.page.click("#open-characters")
    ana.page.fill("#new-name", "Inés")
    ana.page.click("#create")
    ana.playing().wait("pampa.client.player.name === 'Inés'")
    gil.page.get_by_role("button", name="Gold").click()
    gil.page.fill("#amount", "2")
    gil.page.click("#attach")
    gil.page.keyboard.insert_text("Ana Come back")
    gil.page.keyboard.press("Enter")
    gil.shows("#log", "Ana")
    ana.say("/characters")
    ana.page.locator("#characters button", has_text="Ana").click()
    ana.playing().shows("#log", "Come back")

    before = sum(ana.bag.values())
    ana.say("/mailbox")
    ana.shows("#letters", "Come back")
    ana.page.click("#bank-slots button")
    ana.shows("#bank-hint", "No items")
    ana.wait(
        "(n) => pampa.client.details.inventory.reduce((a, i) => a + i.amount, 0) === n", before + 2
    )


with chromium() as browser:
    ana = Player(browser, sys.argv[1]).register("Ana")
    gil = Player(browser, sys.argv[1]).register("Gil")
    chat(ana, gil)
    bank(ana)
    change_the_world(gil, ana)
    write_to_another_character(ana, gil)
    ana.close()
    gil.close()
