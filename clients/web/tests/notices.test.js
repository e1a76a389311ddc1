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
    { type: "mailbox", letters: [] },
  ];
  assert.deepEqual(events.flatMap(texts), [
    "Your channels: trade, help.",
    "You are in no channel.",
    "Your friends: Ana (online), Bo (offline).",
    "Your mailbox is empty.",
  ]);
});

test("letters are told in order, each with its item", () => {
  const letters = [
    { name: "Bo", text: "Toma", definition: 1, amount: 2 },
    { name: "Ana", text: "Hola" },
  ];
  assert.deepEqual(texts({ type: "mailbox", letters }), [
    "Toma",
    "The letter came with Gold ×2.",
    "Hola",
  ]);
  assert.equal(linesOf({ type: "mail", ...letters[1] }, OBJECTS)[0].speaker, "Letter from Ana");
});

test("the bank's list, and an unknown event, make no line", () => {
  assert.deepEqual([{ type: "bank", items: [] }, { type: "dug" }, {}].flatMap(texts), []);
});
