"""Runs the command given as a new user would: in a terminal, with a player, until Ctrl+C.

It then runs it again, and checks that the player is where they stopped. The command must be a
`pampa` that keeps its files in the current folder.
"""

import os
import pty
import select
import socket
import sys
import time
from contextlib import contextmanager, suppress
from urllib.request import urlopen

import client_pb2 as pb

from pampa_client import Client, Refused

PATIENCE_SECONDS = 120
PASSWORD = "correct horse"


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as server:
        return server.getsockname()[1]


TCP, HTTP = free_port(), free_port()


@contextmanager
def server(*words):
    ports = ["--listen", f"127.0.0.1:{TCP}", "--http", f"127.0.0.1:{HTTP}"]
    process, terminal = pty.fork()
    if process == 0:
        os.execvp(sys.argv[1], [*sys.argv[1:], *words, *ports, "--admin", "127.0.0.1:0"])
    output, give_up = b"", time.monotonic() + PATIENCE_SECONDS

    def read():
        nonlocal output
        assert time.monotonic() < give_up, f"gave up waiting: {output.decode()}"
        if select.select([terminal], [], [], 0.01)[0]:
            with suppress(OSError):
                output += os.read(terminal, 1 << 16)

    try:
        while not serves("health"):
            read()
            assert os.waitpid(process, os.WNOHANG)[0] == 0, output.decode()
        yield
    finally:
        with suppress(OSError):
            os.write(terminal, b"\x03")
            while (ended := os.waitpid(process, os.WNOHANG))[0] == 0:
                read()
    read()
    assert os.waitstatus_to_exitcode(ended[1]) == 0, output.decode()


def serves(path):
    with suppress(OSError), urlopen(f"http://127.0.0.1:{HTTP}/{path}", timeout=10) as answer:
        return answer.read()


started = float(os.environ.get("STARTED") or time.time())
with server():
    ana = Client("127.0.0.1", TCP)
    ana.log_in("Ana", PASSWORD, register=True)
    first = ana.position.tile
    for direction in (pb.SOUTH, pb.EAST, pb.NORTH, pb.WEST):
        with suppress(Refused):
            ana.step(direction)
            break
    last = ana.position.tile
    assert last != first
    print(f"walking after {time.time() - started:.1f} s")
    for path in ("", "game/main.js", "pampa/client.js", "world/manifest.json"):
        assert serves(path), path

with server():
    ana = Client("127.0.0.1", TCP)
    ana.log_in("Ana", PASSWORD)
    assert ana.position.tile == last
print("Ctrl+C stopped it, and the step was kept")

with server("--game", "game", "--database", "sqlite://game.db"):
    ana = Client("127.0.0.1", TCP)
    ana.log_in("Ana", PASSWORD, register=True)
    ana.wait_until(lambda: any(b"Welcome to the valley" in event for _, event in ana.events))
    with open("game/scripts/main.luau", "r+", encoding="utf-8") as script:
        text = script.read().replace("Welcome to the valley", "Welcome back")
        script.seek(0)
        script.write(text)
        script.truncate()
    give_up = time.monotonic() + PATIENCE_SECONDS
    while not any(b"Welcome back" in event for _, event in ana.events):
        assert time.monotonic() < give_up, "the saved script did not go live"
        ana.log_out()
        ana.log_in("Ana", PASSWORD)
        ana.poll(1)
print("a saved script went live")
