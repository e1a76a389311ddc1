"""Headless Chromium for tests: any page, and the game's page in particular."""

import shutil
import time
from contextlib import contextmanager

from playwright.sync_api import Error, sync_playwright

PATIENCE_SECONDS = 90
PASSWORD = "correct horse"
ARROWS = ["ArrowUp", "ArrowRight", "ArrowDown", "ArrowLeft"]
# Small, because Chromium draws on the processor here.
SMALL = {"viewport": {"width": 720, "height": 560}}
PHONE = {"viewport": {"width": 390, "height": 780}, "has_touch": True, "is_mobile": True}

NEAREST_CREATURE = """(name) => {
    const { actors, client: { pose, world } } = pampa;
    const far = ({ x, y }) => Math.abs(x - pose.x) + Math.abs(y - pose.y);
    return [...actors.all.values()]
        .filter(({ isDead, entity: { kind, definition } }) =>
            kind === 1 && !isDead && world.definitions.creatures[definition].name === name)
        .map(({ entity }) => entity)
        .sort((a, b) => far(a) - far(b))[0];
}"""


@contextmanager
def chromium():
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(
            executable_path=shutil.which("chromium"), args=["--disable-gpu"]
        )
        try:
            yield browser
        finally:
            browser.close()


class Tab:
    """A page with cookies and storage of its own. `options` are those of Playwright's context."""

    def __init__(self, browser, url, **options):
        self.page = browser.new_context(**{"locale": "en-GB", **SMALL, **options}).new_page()
        self.page.set_default_timeout(PATIENCE_SECONDS * 1000)
        self.errors = []
        self.page.on("pageerror", lambda error: self.errors.append(str(error.stack)))
        self.page.on("console", self._note)
        self.page.on("requestfailed", lambda request: self.failures.append(request.failure))
        self.load(url)

    def load(self, url):
        """Chromium drops its requests, on loopback too, when Docker adds a network interface."""
        for _ in range(5):
            self.failures = []
            try:
                self.page.goto(url)
            except Error as error:
                self.failures.append(error.message)
            if not any("ERR_NETWORK_CHANGED" in failure for failure in self.failures):
                break
        assert not self.failures, self.failures

    def get(self, script, argument=None):
        return self.page.evaluate(script, argument)

    def wait(self, script, argument=None):
        """Returns the script's first true value. Playwright's own wait breaks under our CSP."""
        give_up = time.monotonic() + PATIENCE_SECONDS
        while not (value := self.get(script, argument)):
            assert not self.errors, self.errors
            assert time.monotonic() < give_up, f"gave up waiting for {script} ({argument})"
            self.page.wait_for_timeout(50)
        return value

    def shows(self, selector, text):
        """Waits until the element is displayed and holds the text."""
        self.wait(
            """([selector, text]) => {
                const node = document.querySelector(selector);
                return node?.checkVisibility() && node.textContent.includes(text);
            }""",
            [selector, text],
        )

    def close(self):
        """Fails if the page has thrown or logged an error."""
        self.page.context.close()
        assert not self.errors, self.errors

    def _note(self, message):
        # The browser logs each failed connection, and some tests cut them.
        if message.type == "error" and not any(
            words in message.text for words in ("WebSocket connection", "net::ERR_")
        ):
            self.errors.append(message.text)


class Player(Tab):
    """The game's page. It acts through the keyboard and the mouse, and reads `pampa`."""

    def register(self, name):
        self.submit("#register", name, PASSWORD)
        return self.playing()

    def submit(self, button, name, password):
        self.page.fill("#name", name)
        self.page.fill("#password", password)
        self.page.click(button)

    def playing(self):
        self.wait(
            """() => globalThis.pampa?.client.status === "playing"
                && pampa.screen.camera?.shows(pampa.client.pose, 0)"""
        )
        # The login form has the same place for its backdrop, without the character.
        self.drawn()
        return self

    @property
    def id(self):
        return self.get("pampa.client.player.entity")

    @property
    def tile(self):
        """Where the server has the character, once every command is answered."""
        return tuple(
            self.wait(
                """() => {
                    const { pending, confirmed } = pampa.client.prediction;
                    return !pending.length && confirmed && [confirmed.x, confirmed.y];
                }"""
            )
        )

    def step(self, direction):
        """Presses an arrow key once, and waits until the step is answered or given up."""
        # Playwright's own press can stall between down and up, and a held key takes more steps.
        self.get(
            """(code) => ["keydown", "keyup"].map((type) => document.activeElement.dispatchEvent(
                new KeyboardEvent(type, { code, key: code, bubbles: true }),
            ))""",
            ARROWS[direction],
        )
        self.wait("pampa.pilot.isIdle && !pampa.client.prediction.pending.length")

    def walk_to(self, x, y):
        """As by a click, but the tile may be off the screen. Waits out a body in the way."""
        self.wait(
            """([x, y]) => {
                const { client, pilot } = pampa;
                const there = client.pose.x === x && client.pose.y === y;
                if (!there) pilot.goal ??= { x, y };
                return there && pilot.isIdle && !client.prediction.pending.length;
            }""",
            [x, y],
        )

    def click_tile(self, x, y):
        self.wait("pampa.pilot.isIdle && !pampa.client.prediction.pending.length")
        self.drawn()
        position = self.get(
            """([x, y]) => {
                const { camera } = pampa.screen;
                const scale = document.getElementById("scene").clientWidth / camera.width;
                return { x: camera.toX(x + 0.5) * scale, y: camera.toY(y + 0.5) * scale };
            }""",
            [x, y],
        )
        self.page.click("#scene", position=position)

    def drawn(self):
        """Waits for a frame that shows the character at rest."""
        self.wait("!pampa.actors.own.motion.moving")
        self.get("() => { globalThis.lastCamera = pampa.screen.camera; }")
        self.wait("pampa.screen.camera !== lastCamera")

    def say(self, line):
        self.page.keyboard.press("Enter")
        self.page.keyboard.insert_text(line)
        self.page.keyboard.press("Enter")

    def talk_to(self, name: str) -> None:
        """Clicks a person who stands still on the screen, and waits for the conversation."""
        person = self.wait(NEAREST_CREATURE, name)
        self.click_tile(person["x"], person["y"])
        self.shows("#menu-title", name)

    def choose(self, label: str) -> None:
        self.page.locator("#menu-options button", has_text=label).click()

    def sees(self, entity, tile):
        self.wait(
            """([id, [x, y]]) => {
                const entity = pampa.client.view.entities.get(id);
                return entity?.x === x && entity.y === y;
            }""",
            [entity, tile],
        )

    @property
    def bag(self):
        """Amounts by definition."""
        return dict(self.get("pampa.client.details.inventory.map((i) => [i.definition, i.amount])"))
