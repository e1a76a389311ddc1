import assert from "node:assert/strict";
import test from "node:test";
import { answer, ENTRY, json, welcomed } from "../../typescript/tests/gateway.js";
import { Affairs } from "../static/game/affairs.js";
import { send } from "../static/game/rules.js";

const MENU = { type: "menu", id: 5, options: [] };

async function playing(context) {
  const { client, socket } = await welcomed(context);
  const affairs = new Affairs(client);
  socket.deliver(...ENTRY);
  const tell = (...events) => socket.deliver(...events.map((event) => ({ event: json(event) })));
  return { client, socket, affairs, tell };
}

test("each login forgets what was open, and asks for it again", async (context) => {
  const { socket, affairs, tell } = await playing(context);
  tell(MENU, { type: "party", members: [{ id: 4, name: "Bo" }] });
  assert.deepEqual([affairs.menu.id, affairs.party.length], [5, 1]);
  socket.deliver(...ENTRY);
  assert.deepEqual([affairs.menu, affairs.party], [undefined, []]);
  assert.deepEqual(socket.orders, [{ type: "refresh" }, { type: "refresh" }]);
});

test("a refused choice closes only a menu that the game no longer has", async (context) => {
  const { client, socket, affairs, tell } = await playing(context);
  tell(MENU);
  const refusals = [
    [5, "too_poor"],
    [4, "no_menu"],
    [5, "no_menu"],
  ];
  const open = refusals.map(([menu, refusal], index) => {
    send(client, { type: "choose", menu, option: 0 });
    socket.deliver(answer(index + 2, refusal));
    return affairs.menu !== undefined;
  });
  assert.deepEqual(open, [true, true, false]);
});

test("a change of the other's offer is marked until the player accepts", async (context) => {
  const { affairs, tell } = await playing(context);
  const [gem, gold] = [1, 2].map((id) => ({ id, definition: id, amount: 9 }));
  const marks = (theirs, rest) => {
    tell({ type: "trade", mine: [], theirs, ...rest });
    return affairs.offerChange?.stacks;
  };
  assert.equal(marks([gem, gold]), undefined);
  assert.equal(marks([gem, gold], { mine: [gem] }), undefined);
  const less = { ...gold, amount: 1 };
  assert.deepEqual(marks([gem, less]), [2]);
  assert.deepEqual(marks([gem, less], { they_accepted: true }), [2]);
  assert.equal(marks([gem, less], { accepted: true }), undefined);
  assert.deepEqual(marks([less]), []);
});

test("the arrow follows the quest that last moved on, on the player's plane", async (context) => {
  const { affairs, tell } = await playing(context);
  const log = (...counts) => ({
    type: "quests",
    quests: counts.map((have, index) => ({ id: `q${index}`, goals: [{ have, need: 5 }] })),
  });
  const place = (quest, plane, x) => ({ quest, tile: { plane, x, y: 0 } });
  const places = [place("q0", 0, 1), place("q1", 2, 2), place("q1", 0, 3)];
  tell(log(0, 0), { type: "quest_marks", offers: [7], receivers: {}, places });
  assert.deepEqual([affairs.markOf(7), affairs.markOf(8)], ["!", undefined]);
  assert.equal(affairs.destination.x, 1);
  tell(log(0, 1));
  assert.equal(affairs.destination.x, 3);
});
