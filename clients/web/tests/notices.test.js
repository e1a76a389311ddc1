import "./english.js";
import assert from "node:assert/strict";
import test from "node:test";
import { linesOf } from "../static/game/notices.js";

const OBJECTS = { 1: { name: "Gold" } };
const texts = (event) => linesOf(event, OBJECTS).map(({ text }) => text);

test("a line in a channel names the channel", () => {
  assert.deepEqual(linesOf({ type: "chat", channel: "trade", name: "Bo", text: "Hola" }, OBJECTS), [
    { kind: "channel", channel: "trade", speaker: "Bo", text: "Hola" },
  ]);
});

test("lists are told, also when they are empty", () => {
  const friends = [
    { name: "Ana", online: true },
    { name: "Bo", online: false },
  ];
  const events = [
    { type: "channels", channels: ["trade", "help"] },
    { type: "channels", channels: [] },
    { type: "friends", friends },
  ];
  assert.deepEqual(events.flatMap(texts), [
    "Your channels: trade, help.",
    "You are in no channel.",
    "Your friends: Ana (online), Bo (offline).",
  ]);
});

test("a letter tells where its item waits, and whether it came back", () => {
  const letter = { type: "mail", name: "Bo", text: "Toma" };
  assert.deepEqual(texts(letter), ["Toma"]);
  assert.deepEqual(texts({ ...letter, definition: 1, amount: 2 }), [
    "Toma",
    "The letter came with Gold ×2.",
    "Take it from your /mailbox.",
  ]);
  assert.equal(linesOf(letter, OBJECTS)[0].speaker, "Letter from Bo");
  assert.match(linesOf({ ...letter, returned: true }, OBJECTS)[0].speaker, /to Bo came back/);
});

test("the bank's list, and an unknown event, make no line", () => {
  assert.deepEqual([{ type: "bank", items: [] }, { type: "dug" }, {}].flatMap(texts), []);
});
