import assert from "node:assert/strict";
import test from "node:test";
import { setImmediate } from "node:timers/promises";
import { EAST } from "../src/geometry.js";
import { ENTRY, newClient, WELCOME } from "./gateway.js";

const CREDENTIALS = { name: "Ana", password: "correct horse" };
const TOKEN = { resume: { token: "t1" } };

/** A client on open ground that has sent a login, by default a registration. */
function connect(context, logIn = (client) => client.logIn({ register: CREDENTIALS })) {
  const game = newClient(context);
  game.client.world = { manifest: { version: "v" }, terrain: () => 0 };
  logIn(game.client);
  game.sockets[0].onopen();
  game.sockets[0].deliver(WELCOME);
  return game;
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

test("a logout ends the tries to fetch the world", async (context) => {
  context.mock.method(console, "warn", () => {});
  const fetch = context.mock.method(globalThis, "fetch", async () => ({ ok: false, status: 404 }));
  const { client, ring } = newClient(context);
  const loading = client.loadWorld();
  await setImmediate();
  ring("Timeout");
  client.logOut();
  await loading;
  assert.equal(fetch.mock.callCount(), 1);
});

test("a login can be ended as soon as it is told", (context) => {
  const { client, sockets } = newClient(context);
  client.on("status", (status) => status === "connecting" && client.logOut());
  client.logIn(TOKEN);
  assert.deepEqual([client.status, sockets[0].readyState], ["out", 3]);
});

const LOSSES = {
  "a socket's error": ({ sockets }) => sockets[0].onerror(),
  "a closed socket": ({ sockets }) => sockets[0].onclose(),
  "a restarting gateway": ({ sockets }) => sockets[0].deliver({ closed: { code: "restarting" } }),
  "a breach of the protocol": ({ sockets }) => sockets[0].deliver({ update: { exited: [9] } }),
  silence: ({ ring }) => [1, 2, 3, 4, 5].map(() => ring("Interval")),
};
for (const [name, lose] of Object.entries(LOSSES)) {
  test(`after ${name} it resumes the same character, and counts commands afresh`, (context) => {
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
      { choose: { ...TOKEN, play: "Ana" } },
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

test("the list of characters logs nobody in, and its token plays one", (context) => {
  const { client, sockets } = connect(context, (it) => it.listCharacters({ login: CREDENTIALS }));
  assert.deepEqual(sockets[0].sent.at(-1), { choose: { login: CREDENTIALS } });
  client.on("characters", ({ names, token }) => {
    assert.equal(client.status, "out");
    client.playCharacter({ resume: { token } }, names[1]);
  });
  sockets[0].deliver({ characters: { names: ["Bo", "Ana"], limit: 3, token: "t1" } });
  sockets[1].onopen();
  sockets[1].deliver(WELCOME, ...ENTRY);
  assert.deepEqual(sockets[1].sent.at(-1), { choose: { ...TOKEN, play: "Ana" } });
  assert.deepEqual([sockets[0].readyState, client.status], [3, "playing"]);
});

const CHOICES = {
  "a choice by token is sent again": [(it) => it.playCharacter(TOKEN, "Bo"), "lost"],
  "a password is not sent again": [(it) => it.listCharacters({ login: CREDENTIALS }), "out"],
  "a new character is not made again": [(it) => it.createCharacter(TOKEN, "Bo"), "out"],
};
for (const [name, [logIn, status]] of Object.entries(CHOICES)) {
  test(`after a loss before its answer, ${name}`, (context) => {
    const { client, sockets } = connect(context, logIn);
    sockets[0].onclose();
    assert.equal(client.status, status);
  });
}

test("a character that was just made is resumed, and not made again", (context) => {
  const { sockets, ring } = connect(context, (it) => it.createCharacter(TOKEN, "Ana"));
  assert.deepEqual(sockets[0].sent.at(-1), { choose: { ...TOKEN, create: "Ana" } });
  sockets[0].deliver(...ENTRY);
  sockets[0].onclose();
  ring("Timeout");
  sockets[1].onopen();
  assert.deepEqual(sockets[1].sent.at(-1), { choose: { ...TOKEN, play: "Ana" } });
});

for (const [options, forget] of [
  [undefined, true],
  [{ keepToken: true }, false],
]) {
  test(`a logout ${forget ? "revokes" : "can keep"} the token`, (context) => {
    const { client, sockets } = connect(context);
    sockets[0].deliver(...ENTRY);
    client.logOut(options);
    assert.deepEqual(sockets[0].sent.at(-1), { logout: { forget } });
  });
}
