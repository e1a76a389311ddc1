"""A player at a desk and one with a Spanish phone trade, and form a party."""

import sys

from driver import PHONE, Player, chromium

POTION, GOLD = 4, 12

HOLDS = """([definition, amount]) => pampa.client.details.inventory.some(
    (item) => item.definition === definition && item.amount === amount)"""


def offer(player: Player, name: str, amount: int) -> None:
    player.page.fill("#trade-amount", str(amount))
    player.page.locator("#trade-bag").get_by_role("button", name=name).click()
    player.shows("#mine-items", f"{name} ×{amount}")


def trade(ana: Player, bo: Player) -> None:
    ana.say("/trade bo")
    ana.shows("#prompts", "You have asked Bo")
    bo.shows("#prompts", "Ana quiere comerciar.")
    bo.page.tap("#prompts [name=trade]")
    offer(ana, "Healing Potion", 2)
    offer(bo, "Oro", 20)
    ana.shows("#theirs-items", "Gold ×20")
    ana.page.click("#accept-trade")
    bo.shows("#theirs-state", "Aceptado")

    offer(bo, "Oro", 15)
    ana.shows("#theirs-items .changed", "Gold ×15")
    ana.shows("#mine-state", "Not accepted yet")
    ana.page.click("#accept-trade")
    bo.shows("#theirs-state", "Aceptado")
    bo.page.tap("#accept-trade")
    for player, potions, gold in (ana, 3, 65), (bo, 7, 35):
        player.wait(HOLDS, [POTION, potions])
        player.wait(HOLDS, [GOLD, gold])
        player.page.locator("#trade").wait_for(state="hidden")


def form_a_party(ana: Player, bo: Player) -> None:
    bo.say("/invitar Ana")
    ana.page.click("#prompts [name=join]")
    ana.shows("#party", "Bo")
    bo.shows("#party", "Ana")
    bo.say("/g Vamos")
    ana.shows("#log .party", "Bo: Vamos")

    ana.load(ana.page.url)
    ana.playing().shows("#party", "Bo")
    ana.say("/leaveparty")
    for player in ana, bo:
        player.wait("!document.querySelector('#party li')")


with chromium() as browser:
    ana = Player(browser, sys.argv[1]).register("Ana")
    bo = Player(browser, sys.argv[1], **PHONE, locale="es-AR").register("Bo")
    ana.sees(bo.id, bo.tile)
    trade(ana, bo)
    form_a_party(ana, bo)
    ana.close()
    bo.close()
