"""A player with a phone set to Spanish goes through the screens by touch."""

import sys

from driver import PASSWORD, PHONE, Player, chromium

NAME = "Ñandú"

NEAREST_DOOR = """() => {
    const { view, pose } = pampa.client;
    const far = ({ x, y }) => Math.hypot(x - pose.x, y - pose.y);
    const doors = [...view.entities.values()].filter(({ kind }) => kind === 3);
    return doors.sort((a, b) => far(a) - far(b))[0];
}"""

# Paints every creature and item of the world, and counts the pictures that differ.
COUNT_PICTURES = """async () => {
    const [looks, figures, { Sprites }, { newCanvas }] = await Promise.all(
        ["looks", "figures", "sprites", "pen"].map((name) => import(`/art/${name}.js`)));
    const picture = (sprite) => {
        const context = newCanvas(96, 96);
        new Sprites(32).draw(context, sprite, 32, 56);
        return context.canvas.toDataURL();
    };
    const { creatures, objects } = pampa.client.world.definitions;
    const alike = ["door", "scroll"];
    const items = Object.entries(objects).filter(([, { look }]) => !alike.includes(look));
    const sprites = [
        ...Object.entries(creatures).map(([number, definition]) =>
            figures.bodySprite(looks.creatureLook(+number, definition), { heading: 2, frame: 0 })),
        ...items.map(([number, definition]) =>
            figures.itemSprite(looks.itemLook(+number, definition))),
    ];
    return [new Set(sprites.map(picture)).size, sprites.length];
}"""


def log_in(player):
    player.submit("#log-in", NAME, PASSWORD)
    player.shows("#login-notice", "Nombre o contraseña incorrectos")
    player.register(NAME)
    player.wait("pampa.client.details.inventory.length")
    for part in ["#scene", "#pad", "#attack", "#hotbar", "#line", "#log-out"]:
        box = player.page.locator(part).bounding_box()
        assert box["x"] >= 0 and box["x"] + box["width"] <= PHONE["viewport"]["width"], part
        assert box["y"] >= 0 and box["y"] + box["height"] <= PHONE["viewport"]["height"], part


def use_the_pad_and_the_bag(player):
    player.page.tap("#pad", position={"x": 20, "y": 74})
    player.wait("pampa.client.prediction.confirmed.heading === 3")
    before = player.bag
    player.page.tap("#open-bag")
    player.page.get_by_role("button", name="Oro").tap()
    player.page.fill("#amount", "7")
    player.page.tap("#drop")
    player.page.tap("#open-bag")
    player.shows("#log", "Tiras Oro ×7.")
    player.wait("pampa.client.view.at(pampa.client.pose).length")
    player.page.tap("#take")
    player.shows("#log", "Tomas Oro ×7.")
    player.wait("!pampa.client.prediction.pending.length")
    assert player.bag == before


def enter_a_house(player):
    door = player.get(NEAREST_DOOR)
    assert door["solid"]
    player.walk_to(door["x"], door["y"] - 1)
    player.wait("pampa.screen.scene.roofs.at(pampa.client.pose).lift === 1")


def see_the_machinery(player):
    player.page.tap("#open-machinery")
    player.shows("#legend", "las nueve subregiones suscritas")
    player.wait("pampa.machinery.owners[0] > 0 && pampa.screen.camera.size < 5")
    player.page.tap("#open-machinery")


def act_as_staff(player):
    player.say("/anunciar Buenas")
    player.shows("#log", "Solo el personal")
    print(f"make {NAME} staff")
    player.wait("JSON.parse(new TextDecoder().decode(pampa.client.details.sheet)).staff")
    player.playing().say("/anunciar Buenas")
    player.shows("#log .announcement", f"{NAME}: Buenas")


def leave(player):
    token = player.get("pampa.client.player.token")
    player.page.tap("#language")
    player.page.tap("#log-out")
    player.shows("#login", "New character")
    player.get("(token) => pampa.client.logIn({ resume: { token } })", token)
    player.shows("#login-notice", "Your login has expired")


with chromium() as browser:
    phone = Player(browser, sys.argv[1], **PHONE, locale="es-AR")
    log_in(phone)
    use_the_pad_and_the_bag(phone)
    enter_a_house(phone)
    see_the_machinery(phone)
    distinct, painted = phone.get(COUNT_PICTURES)
    assert distinct == painted > 40, (distinct, painted)
    act_as_staff(phone)
    leave(phone)
    phone.close()
