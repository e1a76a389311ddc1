import "./english.js";
import assert from "node:assert/strict";
import test from "node:test";
import { answer, ENTRY, json, welcomed } from "../../typescript/tests/gateway.js";
import { Bank } from "../static/game/bank.js";
import { send } from "../static/game/rules.js";
import { factsOf } from "../static/game/stacks.js";

const GOLD = { id: 7, definition: 1, amount: 2 };
const LISTED = { event: json({ type: "bank", items: [GOLD] }) };

test("an item's data is shown as keys and values, if it is JSON", () => {
  const facts = (state) => factsOf({ state, expiresMs: 0 }, 0);
  assert.deepEqual(facts(json({ maker: "<b>Ana", wear: 3, runes: [1, 2] })), [
    "maker: <b>Ana",
    "wear: 3",
    "runes: [1,2]",
  ]);
  assert.deepEqual(facts(json("blessed")), ["blessed"]);
  assert.deepEqual([new Uint8Array(), Uint8Array.of(255, 1), json(null)].flatMap(facts), []);
});

test("the time that an item has left is told in its two largest units", () => {
  const times = {
    "0 s": -5000,
    "1 s": 1,
    "1 min 0 s": 60_000,
    "2 h 5 min": 7_530_000,
    "3 d 1 h": 263_000_000,
  };
  for (const [text, ms] of Object.entries(times)) {
    const item = { state: new Uint8Array(), expiresMs: 1e12 + ms };
    assert.deepEqual(factsOf(item, 1e12), [`Expires in ${text}`]);
  }
});

async function atTheBank(context) {
  const { client, socket } = await welcomed(context);
  const bank = new Bank(client);
  socket.deliver(...ENTRY);
  bank.open("bank");
  socket.deliver(answer(1), LISTED);
  const sent = () => socket.orders.map(({ type }) => type);
  return { client, socket, bank, sent };
}

test("the bank is asked again after each answer, done or refused", async (context) => {
  const { client, socket, bank, sent } = await atTheBank(context);
  assert.deepEqual(bank.stacks, [GOLD]);
  bank.withdraw(GOLD);
  assert.deepEqual(sent(), ["bank", "withdraw"]);
  socket.deliver(answer(2), answer(3), { event: json({ type: "bank", items: [] }) });
  assert.deepEqual(bank.stacks, []);
  send(client, { type: "deposit", item: 7 });
  socket.deliver(answer(4, "full"), answer(5));
  assert.deepEqual(sent(), ["bank", "withdraw", "bank", "deposit", "bank"]);
});

test("a bank that is closed stays closed when a late list comes", async (context) => {
  const { socket, bank, sent } = await atTheBank(context);
  bank.withdraw(GOLD);
  socket.deliver(answer(2));
  bank.close();
  socket.deliver(answer(3), LISTED);
  assert.deepEqual([bank.stacks, sent()], [undefined, ["bank", "withdraw", "bank"]]);
});

test("a banker opens the bank unasked", async (context) => {
  const { socket, bank } = await atTheBank(context);
  bank.close();
  socket.deliver(LISTED);
  assert.deepEqual([bank.kind, bank.stacks], ["bank", [GOLD]]);
});

test("the bank closes outside a safe zone, and at a logout", async (context) => {
  for (const messages of [[answer(2, "no_bank"), answer(3, "no_bank")], [{ loggedOut: {} }]]) {
    const { socket, bank } = await atTheBank(context);
    bank.withdraw(GOLD);
    socket.deliver(...messages);
    assert.equal(bank.stacks, undefined);
  }
});

test("the mailbox is asked again after an item is collected", async (context) => {
  const { socket, bank, sent } = await atTheBank(context);
  bank.open("mailbox");
  socket.deliver(answer(2), { event: json({ type: "mailbox", letters: [], items: [GOLD] }) });
  bank.withdraw(bank.stacks[0]);
  socket.deliver(answer(3));
  assert.deepEqual(sent(), ["bank", "mailbox", "collect", "mailbox"]);
});
