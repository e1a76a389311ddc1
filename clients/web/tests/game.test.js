import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import test from "node:test";
import { creatureLook, itemLook, spellLook } from "../static/art/looks.js";
import { parseLine } from "../static/game/commands.js";
import { ENGLISH } from "../static/game/english.js";
import { SPANISH } from "../static/game/spanish.js";

const page = (name) => readFileSync(new URL(`../../../docs/${name}.md`, import.meta.url), "utf8");
const quoted = (text) => [...text.matchAll(/`([a-z_]+)`/g)].map(([, word]) => word);

test("chat lines become the game's commands", () => {
  const lines = {
    "  hola /w  ": { type: "say", text: "hola /w" },
    "/W Ana  que tal": { type: "whisper", name: "Ana", text: "que tal" },
    "/s “Don Segundo” hola": { type: "whisper", name: "Don Segundo", text: "hola" },
    "/r si": { type: "whisper", name: "Bo", text: "si" },
    "/tp 5, 9": { type: "teleport", to: { plane: 2, x: 5, y: 9 } },
    "/tp 5 9 0": { type: "teleport", to: { plane: 0, x: 5, y: 9 } },
    "/ir mapa 34 50 51": { type: "teleport", to: { map: "34", x: 50, y: 51 } },
    "/tp Nueva Esperanza": { type: "teleport", to: "Nueva Esperanza" },
    "/mute Ana 0": { type: "mute", name: "Ana", minutes: 0 },
    "/ban Ana 60 too rude": { type: "ban", name: "Ana", minutes: 60, reason: "too rude" },
    "/join trade": { type: "join", channel: "trade" },
    "/dejar «la plaza»": { type: "leave", channel: "la plaza" },
    '/c "la plaza" hola a todos': { type: "chat", channel: "la plaza", text: "hola a todos" },
    "/friends": { type: "friends" },
    "/friend Don Segundo": { type: "friends", add: "Don Segundo" },
    "/unfriend Bo": { type: "friends", remove: "Bo" },
    "/mail Ana see you": { type: "mail", name: "Ana", text: "see you" },
    "/paquete Ana toma": { type: "parcel", name: "Ana", text: "toma" },
    "/buzón": { type: "mailbox" },
    "/bank": { type: "bank" },
    "/trade Don Segundo": { type: "trade_with", name: "Don Segundo" },
    "/invitar Bo": { type: "invite", name: "Bo" },
    "/accept": { type: "join_party" },
    "/leaveparty": { type: "leave_party" },
    "/p to me": { type: "party_chat", text: "to me" },
    "/daily": { type: "daily", text: "" },
    "/Fish  with worms": { type: "fish", text: "with worms" },
    "/pace 100": { type: "pace", step_ms: 100 },
    "/instance 5 9": { type: "instance", to: { plane: 2, x: 5, y: 9 } },
    "/instancia Nix": { type: "instance", to: "Nix" },
    "/wall 5 9": { type: "wall", x: 5, y: 9, on: true },
    "/muro 5 9 no": { type: "wall", x: 5, y: 9, on: false },
  };
  for (const [line, order] of Object.entries(lines)) {
    assert.deepEqual(parseLine(line, { plane: 2, lastWhisperer: "Bo" }), order);
  }
});

test("/hide toggles, unless it is told which way", () => {
  const on = (line) => [false, true].map((hidden) => parseLine(line, { plane: 0, hidden }).on);
  assert.deepEqual(on("/hide"), [true, false]);
  assert.deepEqual(on("/ocultar sí"), [true, true]);
  assert.deepEqual(on("/hide off"), [false, false]);
});

test("a mistyped command is never said aloud", () => {
  for (const line of [
    "/w Ana",
    "/r secret",
    "/mute Ana",
    " /",
    "/trade",
    "/accept Bo",
    "/c trade",
    "/mail Ana",
    "/hide me",
    "/wall 5",
  ]) {
    assert.equal(parseLine(line, { plane: 0 }), undefined, line);
  }
});

test("both languages fill in the same fields", () => {
  const fields = (table) =>
    Object.entries(table).map(([key, text]) => [key, text.match(/\{\w+\}/g)?.sort()]);
  assert.deepEqual(fields(SPANISH), fields(ENGLISH));
});

test("every documented refusal of the game has a sentence", () => {
  const rows = page("game").match(/^\| `\{"type".*\|.*\|.*\|$/gm);
  const codes = rows.flatMap((row) => quoted(row.split("|").at(-2)));
  assert.ok(codes.length > 20);
  const silent = ["say", "drop"];
  assert.deepEqual(
    codes.filter((code) => !ENGLISH[`refusal.${code}`] && !silent.includes(code)),
    [],
  );
});

test("every documented failure of a login has a sentence", () => {
  const [table] = page("protocol").match(/^\| `login_failed\.code`.*\n(\|.*\n)+/m);
  const codes = [...table.matchAll(/^\| `(\w+)` /gm)].map(([, code]) => code);
  assert.ok(codes.length > 10);
  assert.deepEqual(
    codes.filter((code) => !ENGLISH[`failure.${code}`]),
    [],
  );
});

test("every documented creature's look is its own", () => {
  const looks = quoted(page("world-files").match(/^\| Creatures \|.*/m)[0]);
  assert.deepEqual(
    looks.map((look) => creatureLook(1, { look, name: "Wolf" }).shape),
    looks,
  );
});

test("without a look, the name or type chooses the picture", () => {
  const creatures = {
    "Dragón Rojo": "dragon",
    "ARAÑA GIGANTE": "spider",
    "Guardia Imperial": "guard",
    "Battle Mage": "mage",
  };
  for (const [name, shape] of Object.entries(creatures)) {
    assert.equal(creatureLook(1, { name, look: "constructor" }).shape, shape);
  }
  assert.equal(creatureLook(1, { name: "Gran Águila", look: "bat" }).shape, "bird");
  assert.equal(creatureLook(1).shape, "villager");
  assert.deepEqual(itemLook(1, { name: "Poción Azul", objtype: "11 ' comment" }), {
    shape: "potion",
    colour: "#4a86d8",
  });
  assert.equal(itemLook(1, { name: "Hacha de Leñador", objtype: "2" }).shape, "axe");
  assert.equal(itemLook(1, { name: "Ropa de Espadachín", objtype: "3" }).shape, "armour");
  assert.equal(itemLook(1).shape, "sack");
  assert.equal(itemLook(1, { look: "scroll", name: "Fire Sword" }).shape, "scroll");
  const spells = [
    { look: "ice", name: "Fire" },
    { name: "Descarga Eléctrica" },
    { subehp: "1" },
    {},
  ];
  assert.deepEqual(spells.map(spellLook), ["ice", "lightning", "heal", "missile"]);
});
