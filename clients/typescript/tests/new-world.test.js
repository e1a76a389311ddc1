import assert from "node:assert/strict";
import test from "node:test";
import { encode } from "../src/codec.js";
import { REGION_FILE, Terrain } from "../src/region.js";
import { ENTRY, welcomed } from "./gateway.js";

test("a changed map costs only its changed files, and is whole when it is first used", async (context) => {
  const { client, socket } = await welcomed(context);
  socket.deliver(...ENTRY);
  const { world: old, pose } = client;
  const { width, height } = old;
  const regions = [...old.manifest.regions, { plane: 0, column: 1, row: 0, file: "sea" }];
  const water = new Uint8Array(width * height).fill(Terrain.WATER);
  const sea = encode(REGION_FILE, {
    width,
    height,
    terrain: water,
    ground: water,
    features: water,
  });
  const fetched = [];
  context.mock.method(globalThis, "fetch", async ({ pathname }) => {
    fetched.push(pathname);
    return {
      ok: true,
      json: async () => ({ ...old.manifest, version: "w", regions }),
      arrayBuffer: async () => Uint8Array.from(sea).buffer,
    };
  });

  const firstSight = new Promise((resolve) => {
    client.on("world", (world) => resolve([world.region(0, 0, 0), world.terrain(0, width, 0)]));
  });
  socket.deliver({ worldChanged: "w" });
  const [kept, terrain] = await firstSight;
  assert.equal(kept, old.region(0, 0, 0));
  assert.equal(terrain, Terrain.WATER);
  assert.deepEqual(fetched, ["/world/manifest.json", "/world/sea"]);
  assert.deepEqual([client.status, client.pose], ["playing", pose]);
});
