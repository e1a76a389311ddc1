import assert from "node:assert/strict";
import test from "node:test";
import { Camera } from "../static/game/camera.js";
import { Layers } from "../static/game/layers.js";
import { NORTH_EAST } from "../static/pampa/diagonals.js";
import { EAST } from "../static/pampa/geometry.js";
import { Kind } from "../static/pampa/messages.js";
import { Feature, Ground, Level, Terrain } from "../static/pampa/region.js";
import { walker } from "./walker.js";

const WALL = { terrain: Terrain.WALL, feature: Feature.WALL };
/** East of the player. */
const live = (id, liveTile) => ({
  ...{ id, kind: Kind.FIXTURE, x: 41, y: 30 },
  ...{ liveTile, solid: liveTile.terrain === Terrain.WALL },
});
const lookOf = ({ world }) => ["terrain", "ground", "feature"].map((of) => world[of](0, 41, 30));

test("a live tile replaces the map's while it is known, and its ground only if it has one", async (context) => {
  const flags = [[41, 30, Terrain.SAFE]];
  const { client, socket } = await walker(context, { flags, entered: [live(2, WALL)] });
  assert.deepEqual(lookOf(client), [Terrain.WALL, Ground.GRASS, Feature.WALL]);
  socket.deliver({ update: { entered: [live(3, { ground: Ground.VOID })], exited: [2] } });
  assert.deepEqual(lookOf(client), [0, Ground.VOID, Feature.NONE]);
  socket.deliver({ update: { exited: [3] } });
  assert.deepEqual(lookOf(client), [Terrain.SAFE, Ground.GRASS, Feature.NONE]);
});

test("the newer of two counts at once, although the older is still solid", async (context) => {
  const { client, socket } = await walker(context, { entered: [live(2, WALL)] });
  assert.equal(client.canStep(client.pose, EAST), false);
  socket.deliver({ update: { entered: [live(3, {})] } });
  assert.equal(client.canStep(client.pose, EAST), true);
});

test("it goes with the view, and is on no other plane", async (context) => {
  for (const view of [
    { column: 0, row: 1 },
    { column: 1, row: 1, reset: true, instance: 3 },
  ]) {
    const { client, socket } = await walker(context, { entered: [live(2, WALL)] });
    assert.equal(client.world.feature(1, 41, 30), Feature.NONE);
    socket.deliver({ view });
    assert.equal(client.world.terrain(0, 41, 30), 0);
  }
});

test("a live wall is no door: it is not drawn as one, opened, or walked up to", async (context) => {
  const details = { diagonals: true };
  const game = await walker(context, { details, entered: [live(2, WALL)] });
  const { client, socket, actors, pilot, run, agree } = game;
  assert.equal(actors.all.has(2), false);
  assert.equal(client.canStepDiagonally(client.pose, NORTH_EAST), false);
  pilot.press(EAST);
  run(300, { each: agree });
  pilot.interact();
  pilot.choose({ x: 41, y: 30 });
  assert.deepEqual(pilot.goal, { x: 41, y: 30 });
  const orders = socket.commands.flatMap(({ game }) => (game ? JSON.parse(Buffer.from(game)) : []));
  assert.deepEqual([orders, client.pose.x], [[{ type: "pick_up" }], 40]);
});

for (const [name, place, steps] of [
  ["round a live wall", { entered: [live(2, WALL)] }, 4],
  ["over a live bridge", { flags: [[41, 30, Terrain.WATER]], entered: [live(2, {})] }, 2],
]) {
  test(`a route goes ${name}`, async (context) => {
    const { client, socket, pilot, run, agree } = await walker(context, place);
    pilot.choose({ x: 42, y: 30 });
    run(2000, { each: agree });
    assert.deepEqual([client.pose.x, client.pose.y, socket.commands.length], [42, 30, steps]);
  });
}

test("of the world's own art, it replaces what stands there, and the ground if it has one", async (context) => {
  const { client, socket } = await walker(context, { entered: [live(2, WALL)] });
  const { world } = client;
  const levels = Object.keys(Level);
  world.region(0, 0, 0).layers = levels.map((name) => ({
    level: Level[name],
    graphics: Array(world.width * world.height).fill(name),
  }));
  const drawn = () => {
    const names = [];
    const atlas = {
      reach: 0,
      reachOf: () => 0,
      has: () => true,
      draw: (_, entry) => names.push(entry),
    };
    const camera = new Camera({ width: 8, height: 8 }, 0, { x: 41, y: 30 }, 8);
    const layers = new Layers({}, camera, world, atlas);
    for (const name of levels) layers.draw(Level[name]);
    return [names, layers.coversGround()];
  };
  assert.deepEqual(drawn(), [["BELOW", "ABOVE", "ROOF"], true]);
  socket.deliver({ update: { entered: [live(3, { ground: Ground.VOID })], exited: [2] } });
  assert.deepEqual(drawn(), [["ABOVE", "ROOF"], false]);
  socket.deliver({ update: { exited: [3] } });
  assert.deepEqual(drawn(), [levels, true]);
});
