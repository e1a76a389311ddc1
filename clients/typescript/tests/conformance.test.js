// Runs the vectors of clients/conformance.

import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import test from "node:test";
import { newClient } from "./gateway.js";

const { files, vectors } = JSON.parse(
  readFileSync(new URL("../../conformance/vectors.json", import.meta.url)),
);
const bytesOf = (text) => Uint8Array.from(Buffer.from(text, "hex"));
const hex = (bytes) => Buffer.from(bytes).toString("hex");

for (const piece of [Infinity, 1]) {
  for (const { name, steps } of vectors) {
    test(`${name}, in pieces of ${piece}`, (context) => run(context, steps, piece));
  }
}

async function run(context, steps, piece) {
  context.mock.method(console, "error", () => {});
  context.mock.method(globalThis, "fetch", async ({ pathname }) => {
    const file = files[pathname.replace("/world/", "")];
    return { ok: true, json: async () => file, arrayBuffer: async () => bytesOf(file).buffer };
  });
  const { client, sockets, ring } = newClient(context);
  await client.loadWorld();
  await client.world.preload({ plane: 0, x: 0, y: 0 });
  const events = record(client);
  let [expected, failure] = [{}, undefined];
  client.on("status", (_, cause) => {
    failure = cause;
  });

  for (const [index, step] of steps.entries()) {
    const where = `step ${index}`;
    events.length = 0;
    if (step.do === "log_in") {
      client.logIn({ login: { name: step.name, password: step.password } });
      sockets.at(-1).onopen();
    } else if (step.do === "reconnect") {
      sockets.at(-1).onclose?.();
      ring("Timeout");
      sockets.at(-1).onopen();
    } else if (step.do === "command") {
      const { game } = step.action;
      client.act(game === undefined ? step.action : { game: bytesOf(game) });
    } else {
      const bytes = bytesOf(step.bytes);
      for (let at = 0; at < bytes.length; at += piece) {
        sockets.at(-1).onmessage?.({ data: bytes.slice(at, at + piece).buffer });
      }
      assert.equal(client.status === "lost" && !sockets.at(-1).onmessage, !!step.lost, where);
    }
    assert.equal(hex(sockets.at(-1).bytes.splice(0)), step.sends ?? "", where);
    if (step.ends) assert.deepEqual([client.status, failure.code], ["out", step.ends], where);
    if (step.events) assert.deepEqual(withExitsSorted(events), step.events, where);
    expected = { ...expected, ...step.state };
    if (step.state) assert.deepEqual(stateOf(client), expected, where);
  }
}

function record(client) {
  const events = [];
  for (const name of ["entered", "changed", "moved"]) {
    client.view.on(name, ({ id }) => events.push([name, id]));
  }
  client.view.on("freed", ({ id }) => events.push(["exited", id]));
  client.view.on("event", (id, payload) => events.push(["event", id, hex(payload)]));
  client.on("event", (payload) => events.push(["event", null, hex(payload)]));
  client.on("answer", ({ number }, refusal) => events.push(["answered", number, refusal ?? null]));
  return events;
}

function withExitsSorted(events) {
  const runs = [];
  for (const event of events) {
    if (event[0] === "exited" && runs.at(-1)?.[0][0] === "exited") runs.at(-1).push(event);
    else runs.push([event]);
  }
  return runs.flatMap((run) => run.sort((a, b) => a[1] - b[1]));
}

function stateOf({ view, prediction, details, welcome }) {
  const pose = (it) => (it ? [it.plane, it.x, it.y, it.heading] : null);
  const live = (it) => (it ? [it.terrain, it.ground ?? null, it.feature, it.graphic] : null);
  const item = (it) => [it.id, it.definition, it.amount, hex(it.state), it.expiresMs];
  const entity = (it) => [
    ...[it.id, it.kind, it.x, it.y, it.heading, it.name, it.definition, it.amount, it.solid],
    ...[hex(it.state), it.stepMs, it.hidden, it.expiresMs, live(it.liveTile)],
  ];
  const { subregion: cell } = view;
  return {
    view: cell ? [cell.plane, cell.column, cell.row, view.instance] : null,
    entities: [...view.entities.values()].sort((a, b) => a.id - b.id).map(entity),
    confirmed: pose(prediction.confirmed),
    predicted: pose(prediction.pose),
    pending: prediction.pending.length,
    details: cell
      ? [
          ...[hex(details.state), hex(details.sheet), details.inventory.map(item)],
          ...[details.stepMs, details.diagonals, details.hidden],
        ]
      : null,
    world_version: welcome.worldVersion,
  };
}
