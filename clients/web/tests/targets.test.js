import assert from "node:assert/strict";
import test from "node:test";
import { ENTRY, json, welcomed } from "../../typescript/tests/gateway.js";
import { Caster } from "../static/game/caster.js";
import { interaction, playerNamed } from "../static/game/nearby.js";
import { Pilot } from "../static/game/pilot.js";
import { slotsOf } from "../static/game/shortcuts.js";
import { Kind } from "../static/pampa/messages.js";

const [DART, CURE] = [1, 2];
const ALIVE = json({ hp: 5, max_hp: 5 });
const wolf = (id, x) => ({ id, x, y: 30, kind: Kind.CREATURE, definition: 1, state: ALIVE });
const merchant = (id, x) => ({ id, x, y: 30, kind: Kind.CREATURE, definition: 2, state: json({}) });
const BO = { id: 9, x: 41, y: 31, kind: Kind.CHARACTER, name: "Bo", state: ALIVE };

/** The player stands at 40, 30, and faces north. */
async function among(context, ...entered) {
  const { client, socket } = await welcomed(context);
  client.world.definitions.creatures = { 1: { hostile: "1" }, 2: {} };
  client.world.definitions.spells = { [DART]: { manarequerido: "10" }, [CURE]: { subehp: "1" } };
  socket.deliver(...ENTRY);
  client.view.handleUpdate({ entered, changed: [], events: [], steps: [], moved: [], exited: [] });
  return { client, socket };
}

test("harm goes to the chosen or the nearest foe, and healing only to the party", async (context) => {
  const { client, socket } = await among(context, wolf(2, 45), wolf(3, 43), wolf(4, 49), BO);
  const caster = new Caster(client, { party: [BO] });
  const targets = () =>
    [DART, CURE].map((spell) => {
      caster.cast(spell);
      return socket.orders.at(-1).target;
    });
  assert.deepEqual(targets(), [3, undefined]);
  const cycle = [1, 2, 3, 4].map(() => caster.chooseNext() && caster.chosen);
  assert.deepEqual(cycle, [3, 2, 3, 2]);
  assert.deepEqual(targets(), [2, undefined]);
  caster.chosen = playerNamed(client, "bO").id;
  assert.deepEqual(targets(), [3, BO.id]);
});

test("a spell for oneself is aimed at nobody", async (context) => {
  const { client, socket } = await among(context, wolf(2, 45));
  client.world.definitions.spells[DART].target = "self";
  new Caster(client, { party: [] }).cast(DART);
  assert.deepEqual(socket.orders.at(-1), { type: "cast", spell: DART });
});

test("E takes an item before it talks, and never talks to a foe", async (context) => {
  const item = { id: 5, x: 40, y: 31, kind: Kind.ITEM };
  const { client } = await among(context, wolf(2, 41), merchant(3, 43), item);
  assert.deepEqual(interaction(client), { type: "pick_up" });
  client.view.entities.delete(item.id);
  assert.deepEqual(interaction(client), { type: "talk", target: 3 });
});

test("E talks to a person in front before it takes an item", async (context) => {
  const item = { id: 5, x: 40, y: 31, kind: Kind.ITEM };
  const { client } = await among(context, { ...merchant(3, 40), y: 29 }, item);
  assert.deepEqual(interaction(client), { type: "talk", target: 3 });
});

test("the player walks up to a friendly creature, and then talks once", async (context) => {
  const { client, socket } = await among(context, merchant(3, 46));
  const pilot = new Pilot(client, { all: new Map() });
  pilot.choose({ x: 46, y: 30 });
  for (let now = 0; now < 3000; now += 50) pilot.advance(now);
  assert.deepEqual([client.pose.x, socket.orders], [44, [{ type: "talk", target: 3 }]]);
});

test("a slot stays put when its stack or the mana runs out", async (context) => {
  const { client, socket } = await among(context);
  const hotbar = [{ item: 4 }, null, { spell: DART }];
  const slots = (inventory, mana) => {
    socket.deliver({ details: { inventory, sheet: json({ hotbar, mana }) } });
    return slotsOf(client);
  };
  const potions = [7, 8].map((id) => ({ id, definition: 4, amount: 2 }));
  assert.deepEqual(slots(potions, 10).slice(0, 3), [
    { item: 4, ready: true, stack: 7, amount: 4, worn: false },
    { ready: false },
    { spell: DART, ready: true },
  ]);
  const spent = slots([], 9);
  assert.deepEqual([spent.length, spent[0].item, spent[2].spell], [9, 4, DART]);
  assert.ok(spent.every(({ ready }) => !ready));
});
