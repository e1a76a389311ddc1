"""A player in Firefox and one in Python meet Gala, who plays in Godot, and all three talk.

Arguments: the page's URL, the players' port, and a file for a picture.
"""

import json
import shutil
import sys
import time

from selenium.webdriver import Firefox, FirefoxOptions, FirefoxService, Keys

from driver import PASSWORD, PATIENCE_SECONDS
from pampa_client import Client

url, port, picture = sys.argv[1:]
pia = Client("127.0.0.1", int(port))
pia.log_in("Pia", PASSWORD, register=True)
was = pia.player.entity
pia.reconnect()
assert pia.player.entity == was

COLOURS = """const scene = document.getElementById("scene");
    const { data } = scene.getContext("2d").getImageData(0, 0, scene.width, scene.height);
    return new Set(new Uint32Array(data.buffer)).size;"""


def wait(condition, what):
    give_up = time.monotonic() + PATIENCE_SECONDS
    while not condition():
        assert time.monotonic() < give_up, f"gave up waiting for {what}"
        pia.poll(0.05)


def until(expression):
    wait(lambda: firefox.execute_script(f"return Boolean({expression})"), expression)


def has_walked_east(x):
    """Presses the key again each time, as a villager may be in the way."""
    if firefox.execute_script("return pampa.client.pose.x") < x:
        firefox.switch_to.active_element.send_keys(Keys.RIGHT)
    return firefox.execute_script("return pampa.client.prediction.confirmed.x") >= x


def pia_has_heard(speaker, text):
    said = [(pia.entities.get(who), json.loads(payload)) for who, payload in pia.events]
    return any(who and (who.name, event.get("text")) == (speaker, text) for who, event in said)


options = FirefoxOptions()
options.binary_location = shutil.which("firefox")
options.add_argument("--headless")
options.enable_bidi = True
with Firefox(options, FirefoxService(shutil.which("geckodriver"))) as firefox:
    errors = []
    firefox.script.add_javascript_error_handler(errors.append)
    firefox.script.add_console_message_handler(lambda it: it.level == "error" and errors.append(it))
    firefox.set_window_size(1000, 720)
    firefox.get(url)
    wait(firefox.find_element("id", "register").is_displayed, "the form")
    firefox.find_element("id", "name").send_keys("Bruno")
    firefox.find_element("id", "password").send_keys(PASSWORD)
    firefox.find_element("id", "register").click()
    until("window.pampa?.client.status === 'playing'")

    # A reload resumes with the token.
    firefox.refresh()
    until("window.pampa?.client.status === 'playing'")
    until("pampa.client.world?.isLoaded(pampa.client.pose, 1)")
    wait(lambda: has_walked_east(pia.position.tile.x + 3), "the walk")

    until("[...pampa.client.view.entities.values()].some(({ name }) => name === 'Gala')")
    hola = "Hola, from Firefox"
    for line in ["[b]Plain[/b] {name}", hola]:
        firefox.switch_to.active_element.send_keys(Keys.ENTER)
        firefox.switch_to.active_element.send_keys(line, Keys.ENTER)
    pia.command(json.dumps({"type": "say", "text": "Hola, from Python"}).encode())
    for line in ["Pia: Hola, from Python", "Gala: ¡Hola, from Godot!"]:
        until(f"document.getElementById('log').textContent.includes({json.dumps(line)})")
    wait(lambda: pia_has_heard("Bruno", hola), "Bruno")
    wait(lambda: pia_has_heard("Gala", "¡Hola, from Godot!"), "Gala")
    wait(lambda: firefox.execute_script(COLOURS) > 50, "a picture of the town")
    firefox.save_screenshot(picture)

    assert not errors, [vars(error) for error in errors]
    # They stay for Gala's picture.
    wait(lambda: "Gala" not in [it.name for it in pia.entities.values()], "Gala to leave")
