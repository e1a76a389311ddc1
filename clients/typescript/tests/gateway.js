// A stand-in for a gateway, which says only what a test tells it to.

import { setImmediate } from "node:timers/promises";
import { Client } from "../src/client.js";
import { decode, encode, Frames, frame } from "../src/codec.js";
import { CLIENT_MESSAGE, SERVER_MESSAGE } from "../src/messages.js";
import { Ground, REGION_FILE } from "../src/region.js";

const [WIDTH, HEIGHT] = [82, 86];
export const WELCOME = {
  welcome: {
    worldVersion: "v",
    regionWidth: WIDTH,
    regionHeight: HEIGHT,
    stepMs: 200,
    maxPending: 4,
  },
};
export const ENTRY = [
  { loggedIn: { entity: 1, name: "Ana", token: "t1" } },
  { position: { tile: { x: 40, y: 30 } } },
  { details: {} },
  { view: { column: 1, row: 1, reset: true } },
];

export const json = (value) => new TextEncoder().encode(JSON.stringify(value));
export const answer = (answered, reason) => ({
  position: { answered, tile: { x: 40, y: 30 }, refused: reason && [{ number: answered, reason }] },
});

class Socket {
  OPEN = 1;
  readyState = 1;
  sent = [];
  bytes = [];

  get commands() {
    return this.sent.flatMap(({ command }) => command ?? []);
  }

  get orders() {
    return this.commands.flatMap(({ game }) => (game ? JSON.parse(Buffer.from(game)) : []));
  }

  send(bytes) {
    this.bytes.push(...bytes);
    this.sent.push(...new Frames().push(bytes).map((each) => decode(CLIENT_MESSAGE, each)));
  }

  close() {
    this.readyState = 3;
  }

  deliver(...messages) {
    const data = Uint8Array.from(
      messages.flatMap((message) => [...frame(SERVER_MESSAGE, message)]),
    );
    this.onmessage({ data: data.buffer });
  }
}

/** A client whose timers run only by `ring`. */
export function newClient(context) {
  const [sockets, timers] = [[], {}];
  for (const name of ["Timeout", "Interval"]) {
    context.mock.method(globalThis, `set${name}`, (callback) => {
      timers[name] = callback;
    });
    context.mock.method(globalThis, `clear${name}`, () => delete timers[name]);
  }
  const client = new Client("http://127.0.0.1/", () => sockets[sockets.push(new Socket()) - 1]);
  return { client, sockets, ring: (name) => timers[name]?.() };
}

/**
 * A client in a world of one grassy region, which has been welcomed and is yet to get `ENTRY`.
 * `flags` lists `[x, y, terrain]`.
 */
export async function welcomed(context, flags = []) {
  const blank = (value) => new Uint8Array(WIDTH * HEIGHT).fill(value);
  const region = { terrain: blank(0), ground: blank(Ground.GRASS), features: blank(0) };
  for (const [x, y, terrain] of flags) region.terrain[y * WIDTH + x] = terrain;
  const files = {
    "manifest.json": json({
      version: "v",
      region_size: [WIDTH, HEIGHT],
      regions: [{ plane: 0, column: 0, row: 0, file: "region" }],
      definitions: "definitions",
    }),
    definitions: json({ creatures: {}, objects: {} }),
    region: Uint8Array.from(encode(REGION_FILE, { ...region, width: WIDTH, height: HEIGHT })),
  };
  context.mock.method(globalThis, "fetch", async ({ pathname }) => {
    const bytes = files[pathname.replace("/world/", "")];
    return {
      ok: true,
      json: async () => JSON.parse(new TextDecoder().decode(bytes)),
      arrayBuffer: async () => bytes.buffer,
    };
  });

  const { client, sockets } = newClient(context);
  await client.loadWorld();
  client.world.prefetch({ plane: 0, x: 0, y: 0 });
  while (!client.world.region(0, 0, 0)) await setImmediate();
  client.logIn({ resume: { token: "t1" } });
  sockets[0].onopen();
  sockets[0].deliver({ welcome: { ...WELCOME.welcome, maxPending: 32 } });
  return { client, socket: sockets[0] };
}
