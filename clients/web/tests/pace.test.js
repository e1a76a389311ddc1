import assert from "node:assert/strict";
import test from "node:test";
import { EAST } from "../static/pampa/geometry.js";
import { Kind } from "../static/pampa/messages.js";
import { longestStride, rises, walker } from "./walker.js";

const near = (value, expected) => assert.ok(Math.abs(value - expected) < 1e-6, `${value}`);

for (const [stepMs, frameMs, steps] of [
  [0, 10, 6],
  [500, 10, 3],
  [40, 60, 29],
]) {
  test(`a step_ms of ${stepMs} makes ${steps} steps in 1.2 s of ${frameMs} ms frames`, async (context) => {
    const { client, pilot, run, agree } = await walker(context, { details: { stepMs } });
    pilot.held = [EAST];
    const frames = run(1200, { frameMs, each: agree });
    assert.equal(client.pose.x, 40 + steps);
    assert.ok(client.pose.x - frames.at(-1).x <= 3, "the picture keeps up");
  });
}

for (const [from, to] of [
  [200, 50],
  [100, 1000],
  [10_000, 100],
]) {
  test(`a change from ${from} to ${to} ms in mid-step brings no halt or step back`, async (context) => {
    const { socket, pilot, run, agree } = await walker(context, { details: { stepMs: from } });
    pilot.held = [EAST];
    const before = run(350, { each: agree });
    socket.deliver({ details: { stepMs: to } });
    const after = [before.at(-1), ...run(to * 4, { each: agree })];
    assert.ok(rises([...before, ...after].map(({ x }) => x)));
    assert.ok(Math.abs(after.at(-1).x - after[0].x - 4) < 0.25, "four tiles in four steps' time");
    assert.ok(longestStride(after) < (1.1 * 10) / to);
  });
}

test("a pause earns no burst of steps", async (context) => {
  const { socket, pilot, run } = await walker(context, { details: { stepMs: 40 } });
  pilot.press(EAST);
  run(120);
  pilot.held = [EAST];
  run(10);
  assert.equal(socket.commands.length, 2);
});

for (const kind of ["CHARACTER", "CREATURE"]) {
  test(`a ${kind.toLowerCase()} is drawn at its own pace, also once that changes`, async (context) => {
    const entered = [{ id: 2, kind: Kind[kind], x: 10, y: 10, stepMs: 1000 }];
    const { socket, run } = await walker(context, { entered });
    socket.deliver({ update: { steps: [2 * 4 + EAST] } });
    near(run(500, { id: 2 }).at(-1).x, 10.5);
    socket.deliver({ update: { changed: [{ id: 2, stepMs: 100 }] } });
    near(run(30, { id: 2 }).at(-1).x, 10.8);
  });
}

test("what is hidden is translucent, until it is shown again", async (context) => {
  const entered = [{ id: 2, x: 10, y: 10, hidden: true }];
  const { socket, actors } = await walker(context, { entered, details: { hidden: true } });
  const opacities = () => [1, 2].map((id) => actors.all.get(id).opacity);
  assert.ok(opacities().every((opacity) => opacity > 0 && opacity < 1));
  socket.deliver({ details: {} }, { update: { changed: [{ id: 2 }] } });
  assert.deepEqual(opacities(), [1, 1]);
});
