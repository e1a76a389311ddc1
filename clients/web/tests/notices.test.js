import "./english.js";
import assert from "node:assert/strict";
import test from "node:test";
import { linesOf, refusalText } from "../static/game/notices.js";
import { nameOf, textOf } from "../static/game/text.js";

const DEFINITIONS = { objects: { 1: { name: "Gold" } }, spells: { 6: { name: "Dart" } } };
const texts = (event) => linesOf(event, DEFINITIONS).map(({ text }) => text);

test("a line in a channel names the channel", () => {
  assert.deepEqual(
    linesOf({ type: "chat", channel: "trade", name: "Bo", text: "Hola" }, DEFINITIONS),
    [{ kind: "channel", channel: "trade", speaker: "Bo", text: "Hola" }],
  );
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
  assert.equal(linesOf(letter, DEFINITIONS)[0].speaker, "Letter from Bo");
  assert.match(linesOf({ ...letter, returned: true }, DEFINITIONS)[0].speaker, /to Bo came back/);
});

test("the bank's list, and an unknown event, make no line", () => {
  assert.deepEqual([{ type: "bank", items: [] }, { type: "dug" }, {}].flatMap(texts), []);
});

test("shops, spells, trades and scripts are told of", () => {
  const events = [
    { type: "bought", definition: 1, amount: 2, price: 20 },
    { type: "learned", spell: 6 },
    { type: "trade_ended", result: "done" },
    { type: "notice", text: { es: "Hola", en: "Hello" } },
  ];
  assert.deepEqual(events.flatMap(texts), [
    "You buy Gold ×2 for 20 gold.",
    "You learn Dart.",
    "The trade is done.",
    "Hello",
  ]);
});

test("a text or a name is in the player's language, or else in any", () => {
  assert.deepEqual(["Hi", { es: "Hola" }, {}, undefined].map(textOf), ["Hi", "Hola", "", ""]);
  assert.equal(nameOf({ name: "Lobo", name_en: "Wolf", name_es: "Lobo gris" }), "Wolf");
});

test("a script's refusal is readable, and a held key's is not told", () => {
  assert.equal(refusalText("fish", "no_bait_left"), "No bait left.");
  assert.equal(refusalText("fish", "¡sin carnada!"), "¡Sin carnada!");
  assert.equal(refusalText("daily", "too_soon"), "It is too soon for that.");
  assert.equal(refusalText("attack", "too_soon"), undefined);
});
