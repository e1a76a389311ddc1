"""Takes the pictures of docs/images from a fresh `pampa` at the given address."""

import io
import sys
from pathlib import Path

from PIL import Image

from driver import Player, chromium

IMAGES = Path(__file__).resolve().parents[2] / "docs/images"
WINDOW = {"width": 1218, "height": 692}

ITEM_NAMED = """(name) => {
    const { view, world } = pampa.client;
    return [...view.entities.values()].find(({ kind, definition }) =>
        kind === 2 && world.definitions.objects[definition].name === name);
}"""


def save(player, name):
    picture = Image.open(io.BytesIO(player.page.screenshot())).convert("RGB")
    IMAGES.mkdir(exist_ok=True)
    picture.quantize(method=Image.Quantize.MAXCOVERAGE, kmeans=3).save(IMAGES / name, optimize=True)


def equip(player, name):
    item = player.wait(ITEM_NAMED, name)
    player.walk_to(item["x"], item["y"])
    player.page.keyboard.press("e")
    player.page.locator("#slots").get_by_role("button", name=name).dblclick()


def begin_quests(player: Player) -> None:
    x, y = player.tile
    player.talk_to("Doña Rosa")
    player.choose("New quest")
    player.choose("Accept")
    player.shows("#tracker", "Rats")
    player.walk_to(x, y)
    player.talk_to("Master Anselmo")
    player.choose("New quest")
    player.walk_to(x - 5, y)
    player.walk_to(x - 7, y)
    player.shows("#menu-text", "Reward")
    player.drawn()
    save(player, "quests.png")
    player.page.click("#log-out")
    player.shows("#login", "New character")
    player.close()


with chromium() as browser:
    begin_quests(Player(browser, sys.argv[1], viewport=WINDOW).register("Lucía"))
    ana = Player(browser, sys.argv[1], viewport=WINDOW).register("Inés")
    x, y = ana.tile
    for name in ["Sword", "Round Shield", "Iron Helmet"]:
        equip(ana, name)
    bo = Player(browser, sys.argv[1]).register("Martín")
    bo.walk_to(x - 10, y - 4)
    bo.walk_to(x - 9, y - 4)
    ana.walk_to(x - 5, y - 5)
    ana.walk_to(x - 5, y - 4)
    ana.say("Ready for the crypt?")
    bo.say("Lead the way. I have the potions.")
    ana.shows("#log", "potions")
    ana.drawn()
    save(ana, "play.png")

    ana.page.keyboard.press("m")
    ana.walk_to(x - 3, y)
    ana.page.wait_for_timeout(2500)
    ana.walk_to(x, y - 1)
    ana.drawn()
    save(ana, "machinery.png")

    print("Now run: pampa account role Inés staff", flush=True)
    ana.wait("JSON.parse(new TextDecoder().decode(pampa.client.details.sheet)).staff")
    ana.playing().page.keyboard.press("m")
    for player in ana, bo:
        player.say("/join guild")
        player.shows("#log", "guild")
    ana.say(f"/instance {x} {y}")
    ana.wait("pampa.client.view.instance")
    for column in range(x - 3, x + 1):
        ana.say(f"/wall {column} {y + 2}")
    ana.say("/hide")
    bo.say("/c guild Where did you go?")
    bo.say("/mail Inés Your share is in the bank.")
    ana.shows("#log", "Your share")
    ana.say("/bank")
    ana.page.locator("#slots button").first.click()
    ana.page.click("#deposit")
    ana.wait("document.querySelector('#bank-slots button')")
    ana.drawn()
    save(ana, "model.png")
