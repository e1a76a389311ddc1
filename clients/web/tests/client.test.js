import assert from "node:assert/strict";
import test from "node:test";
import { Client } from "../static/pampa/client.js";
import { decode, Frames, frame } from "../static/pampa/codec.js";
import { EAST } from "../static/pampa/geometry.js";
import { CLIENT_MESSAGE, SERVER_MESSAGE } from "../static/pampa/messages.js";

const CREDENTIALS = { name: "Ana", password: "correct horse" };
const WELCOME = {
  welcome: { worldVersion: "v", regionWidth: 82, regionHeight: 86, maxPending: 4 },
};
const ENTRY = [
  { loggedIn: { entity: 1, name: "Ana", token: "t1" } },
  { position: { tile: { x: 40, y: 30 } } },
  { details: {} },
  { view: { column: 1, row: 1, reset: true } },
];

class Socket {
  OPEN = 1;
  readyState = 1;
  sent = [];

  send(bytes) {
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

/** A client on open ground that has sent its password. Its timers run only by `ring`. */
function connect(context) {
  const [sockets, timers] = [[], {}];
  for (const name of ["Timeout", "Interval"]) {
    context.mock.method(globalThis, `set${name}`, (callback) => {
      timers[name] = callback;
    });
    context.mock.method(globalThis, `clear${name}`, () => delete timers[name]);
  }
  const client = new Client("http://127.0.0.1/", () => sockets[sockets.push(new Socket()) - 1]);
  client.world = { manifest: { version: "v" }, terrain: () => 0 };
  client.logIn({ register: CREDENTIALS });
  sockets[0].onopen();
  sockets[0].deliver(WELCOME);
  return { client, sockets, ring: (name) => timers[name]?.() };
}

test("a predicted or confirmed step into another subregion frees nothing", (context) => {
  const { client, sockets } = connect(context);
  sockets[0].deliver(...ENTRY, { update: { entered: [{ id: 2, x: 3, y: 30 }] } });
  client.act({ step: EAST });
  assert.deepEqual([client.pose.x, client.view.entities.size], [41, 1]);
  sockets[0].deliver({ position: { answered: 1, tile: { x: 41, y: 30 }, heading: EAST } });
  assert.equal(client.view.entities.size, 1);
  sockets[0].deliver({ view: { column: 2, row: 1 } });
  assert.equal(client.view.entities.size, 0);
});

test("no more commands are sent than may be unanswered", (context) => {
  const { client, sockets } = connect(context);
  sockets[0].deliver(...ENTRY);
  const numbers = [1, 2, 3, 4, 5].map(() => client.act({ step: EAST })?.number);
  assert.deepEqual(numbers, [1, 2, 3, 4, undefined]);
});

test("the place in the queue, and a wait for a shard, are told", (context) => {
  const { client, sockets } = connect(context);
  sockets[0].deliver({ waiting: { waiting: true, place: 12 } });
  assert.deepEqual([client.status, client.place], ["queued", 12]);
  sockets[0].deliver(...ENTRY, { waiting: { waiting: true } });
  assert.equal(client.status, "waiting");
  sockets[0].deliver({ waiting: {} });
  assert.equal(client.status, "playing");
});

const LOSSES = {
  "a closed socket": ({ sockets }) => sockets[0].onclose(),
  "a restarting gateway": ({ sockets }) => sockets[0].deliver({ closed: { code: "restarting" } }),
  "a breach of the protocol": ({ sockets }) => sockets[0].deliver({ update: { exited: [9] } }),
  silence: ({ ring }) => [1, 2, 3, 4, 5].map(() => ring("Interval")),
};
for (const [name, lose] of Object.entries(LOSSES)) {
  test(`after ${name} it resumes by token, and counts commands afresh`, (context) => {
    context.mock.method(console, "error", () => {});
    const game = connect(context);
    const { client, sockets, ring } = game;
    sockets[0].deliver(...ENTRY);
    client.act({ step: EAST });
    lose(game);
    assert.deepEqual([client.status, sockets[0].readyState], ["lost", 3]);

    ring("Timeout");
    sockets[1].onopen();
    sockets[1].deliver(WELCOME, ...ENTRY);
    client.act({ step: EAST });
    const expected = [
      { hello: { version: 1 } },
      { resume: { token: "t1" } },
      { command: { number: 1, step: EAST } },
    ];
    assert.deepEqual(sockets[1].sent, expected);
  });
}

const ENDS = {
  "being displaced": (socket) => socket.deliver(...ENTRY, { closed: { code: "displaced" } }),
  "a loss before the password is answered": (socket) => socket.onclose(),
};
for (const [name, end] of Object.entries(ENDS)) {
  test(`after ${name} it does not try again`, (context) => {
    const { client, sockets, ring } = connect(context);
    end(sockets[0]);
    ring("Timeout");
    assert.deepEqual([client.status, sockets.length], ["out", 1]);
  });
}
