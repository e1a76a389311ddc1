"""Logs in to the shipped game, walks east, greets the first player in view, and logs out."""

import argparse
import getpass
import json
import os
import ssl
import sys
from contextlib import closing

import client_pb2 as pb

from pampa_client import Client, Refused


def stroll(client: Client, steps: int) -> None:
    print(f"{client.player.name} is at {client.position.tile.x}, {client.position.tile.y}")
    for _ in range(steps):
        try:
            client.step(pb.EAST)
        except Refused as refusal:
            print(f"a step was refused: {refusal}")
    print(f"walked to {client.position.tile.x}, {client.position.tile.y}")

    def players() -> list[str]:
        return [entity.name for entity in client.entities.values() if entity.kind == pb.CHARACTER]

    client.wait_until(players)
    friend = players()[0]
    client.command(json.dumps({"type": "say", "text": f"¡Hola, {friend}!"}).encode())
    print(f"greeted {friend}, with {len(client.entities)} entities in view")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("name")
    parser.add_argument("--register", action="store_true", help="make the account first")
    parser.add_argument("--host", default="127.0.0.1")
    parser.add_argument("--port", type=int, default=7666)
    parser.add_argument("--tls", action="store_true")
    parser.add_argument("--steps", type=int, default=5)
    args = parser.parse_args()
    password = os.environ.get("PAMPA_PASSWORD") or getpass.getpass()

    tls = ssl.create_default_context() if args.tls else None
    try:
        with closing(Client(args.host, args.port, tls)) as client:
            client.log_in(args.name, password, register=args.register)
            stroll(client, args.steps)
            client.log_out()
    except (Refused, OSError) as error:
        sys.exit(str(error))


if __name__ == "__main__":
    main()
