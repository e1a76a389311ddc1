"""On a phone, a new player buys a spell and plays the first quest of the content that ships."""

import sys

from driver import NEAREST_CREATURE, PHONE, Player, chromium

GOLD, LEATHER, SCROLL = 12, 8, 101
ROSA = 100
SAFE = 0x20

# Follows the quest's arrow out of town, until a rat is near.
FIND_A_RAT = f"""() => {{
    const {{ affairs, client: {{ pose, world }}, pilot }} = pampa;
    const rat = !(world.terrain(0, pose.x, pose.y) & {SAFE}) && ({NEAREST_CREATURE})("Black Rat");
    const isNear = rat && Math.abs(rat.x - pose.x) + Math.abs(rat.y - pose.y) <= 4;
    pilot.goal = isNear ? undefined : (pilot.goal ?? {{ ...affairs.destination }});
    return isNear;
}}"""

# Chooses rats as a tap would, until Doña Rosa waits for the player.
HUNT = f"""() => {{
    const {{ affairs, pilot }} = pampa, rat = ({NEAREST_CREATURE})("Black Rat");
    if (affairs.markOf({ROSA}) === "?") return true;
    if (rat) pilot.choose(rat);
    else pilot.goal ??= {{ ...affairs.destination }};
}}"""

NOTE_EVENTS = """() => {
    globalThis.events = [];
    pampa.client.view.on("event", (about, bytes) =>
        events.push({ about, ...JSON.parse(new TextDecoder().decode(bytes)) }));
}"""

SPELL_HAS_HURT = """(caster) => events.some(({ type, about, target }) =>
    type === "cast" && about === caster
    && events.some((hit) => hit.type === "hurt" && hit.by === caster && hit.about === target))"""


def accept(player: Player) -> None:
    player.wait(f"pampa.affairs.markOf({ROSA}) === '!'")
    player.talk_to("Doña Rosa")
    player.choose("New quest: Rats in the Maize")
    player.shows("#menu-text", "Leather Armour")
    player.choose("Accept")
    player.shows("#tracker", "0/5")
    player.wait(f"pampa.affairs.destination && !pampa.affairs.markOf({ROSA})")


def buy_a_spell(player: Player) -> None:
    player.talk_to("Master Anselmo")
    player.choose("Buy")
    player.choose("Scroll of Firebolt")
    player.page.tap("#menu-confirm")
    player.shows("#toast", "You do not have enough gold.")
    player.choose("Scroll of Spark")
    player.page.tap("#menu-confirm")
    player.shows("#menu-gold", "10 gold")
    assert player.bag[SCROLL] == 1
    player.page.tap("#close-menu")

    player.page.tap("#open-bag")
    player.page.locator("#slots").get_by_role("button", name="Scroll of Spark").tap()
    player.page.tap("#use")
    player.page.tap("#open-bag")
    player.shows("#log", "You learn Spark.")


def fight(player: Player) -> None:
    player.wait(FIND_A_RAT)
    player.get(NOTE_EVENTS)
    player.page.locator("#hotbar").get_by_role("button", name="Spark").tap()
    player.wait(SPELL_HAS_HURT, player.id)
    player.wait(HUNT)
    player.shows("#tracker", "Hand it in to: Doña Rosa")


def hand_in(player: Player) -> None:
    place = player.get("pampa.affairs.destination")
    player.get("() => { pampa.pilot.goal = undefined; }")
    player.walk_to(place["x"], place["y"])
    gold = player.bag[GOLD]
    player.talk_to("Doña Rosa")
    player.choose("Hand in")
    player.shows("#menu-options", "New quest: A Letter to Caldén")
    player.wait("(n) => pampa.client.details.inventory.some((i) => i.definition === n)", LEATHER)
    assert player.bag[GOLD] == gold + 30

    player.load(player.page.url)
    player.playing().page.tap("#open-journal")
    player.shows("#quests .done", "Rats in the Maize")


with chromium() as browser:
    ana = Player(browser, sys.argv[1], **PHONE).register("Ana")
    accept(ana)
    buy_a_spell(ana)
    fight(ana)
    hand_in(ana)
    ana.close()
