import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import test from "node:test";
import { decode, encode, Frames, frame, Malformed } from "../src/codec.js";
import { NORTH_EAST, NORTH_WEST, SOUTH_EAST, SOUTH_WEST } from "../src/diagonals.js";
import { CLIENT_MESSAGE, SERVER_MESSAGE } from "../src/messages.js";
import { Feature, Ground, Level, REGION_FILE } from "../src/region.js";

const bytes = (hex) => Uint8Array.from(Buffer.from(hex.replaceAll(" ", ""), "hex"));
const proto = (name) =>
  readFileSync(new URL(`../../../proto/pampa/${name}.proto`, import.meta.url), "utf8").replace(
    /\/\/.*/g,
    "",
  );

test("frames are those that the protocol's page shows", () => {
  assert.deepEqual(frame(CLIENT_MESSAGE, { hello: { version: 1 } }), bytes("04 12 02 08 01"));
  assert.deepEqual(
    frame(CLIENT_MESSAGE, { command: { number: 1, step: 1 } }),
    bytes("06 0a 04 08 01 10 01"),
  );
});

test("a step north is written although it is zero", () => {
  assert.deepEqual(
    frame(CLIENT_MESSAGE, { command: { number: 1, step: 0 } }),
    bytes("06 0a 04 08 01 10 00"),
  );
});

test("a live tile's ground of zero is told from none", () => {
  const groundOf = (hex) => decode(SERVER_MESSAGE, bytes(hex)).update.entered[0].liveTile.ground;
  assert.equal(groundOf("0a 06 0a 04 6a 02 10 00"), 0);
  assert.equal(groundOf("0a 04 0a 02 6a 00"), undefined);
});

test("a time of expiry is a plain number", () => {
  const { details } = decode(SERVER_MESSAGE, bytes("22 09 1a 07 28 80 80 80 80 80 40"));
  assert.equal(details.inventory[0].expiresMs, 2 ** 41);
});

test("the diagonals have the numbers of the .proto file", () => {
  const found = [...proto("client").matchAll(/((?:NORTH|SOUTH)_\w+) = (\d)/g)];
  assert.deepEqual(
    { NORTH_EAST, SOUTH_EAST, SOUTH_WEST, NORTH_WEST },
    Object.fromEntries(found.map(([, name, number]) => [name, Number(number)])),
  );
});

test("packed steps keep ids beyond 32 bits", () => {
  const { update } = decode(SERVER_MESSAGE, bytes("0a 0a 22 08 83 80 80 80 80 80 01 05"));
  assert.deepEqual(update.steps, [2 ** 42 + 3, 5]);
});

test("a negative coordinate takes ten bytes", () => {
  const { view } = decode(SERVER_MESSAGE, bytes("1a 0b 10 fe ff ff ff ff ff ff ff ff 01"));
  assert.deepEqual(view, { plane: 0, column: -2, row: 0, reset: false, instance: 0 });
});

test("an empty event is told from none", () => {
  assert.deepEqual(decode(SERVER_MESSAGE, bytes("2a 00")), { event: new Uint8Array() });
  assert.deepEqual(decode(SERVER_MESSAGE, bytes("4a 00")), { loggedOut: {} });
});

test("text survives", () => {
  const message = { login: { name: "Ñandú", password: "\ufeff🌵".repeat(40) } };
  assert.deepEqual(
    decode(CLIENT_MESSAGE, Uint8Array.from(encode(CLIENT_MESSAGE, message))),
    message,
  );
});

test("unknown fields of every wire type are skipped", () => {
  const unknown =
    "f8 01 ff ff ff ff ff ff ff ff ff 01  f9 01 0000000000000000  fa 01 02 aabb  fd 01 00000000";
  assert.deepEqual(decode(SERVER_MESSAGE, bytes(`${unknown} 62 02 08 07`)), { pong: { value: 7 } });
});

test("damaged messages are refused", () => {
  for (const hex of [
    "0a 05 22",
    "62 02 08 80",
    "08 01",
    "62 0a 08 ff ff ff ff ff ff ff ff 7f",
    "fb 01",
  ]) {
    assert.throws(() => decode(SERVER_MESSAGE, bytes(hex)), Malformed, hex);
  }
  assert.throws(() => new Frames().push(bytes("ff ff ff ff 0f")), Malformed);
});

test("the stream may be cut anywhere", () => {
  const messages = [
    { pong: { value: 1 } },
    { event: new Uint8Array(300).fill(200) },
    {},
    { loggedOut: {} },
  ];
  const stream = Uint8Array.from(
    messages.flatMap((message) => [...frame(SERVER_MESSAGE, message)]),
  );
  for (let size = 1; size <= stream.length; size++) {
    const [frames, got] = [new Frames(), []];
    for (let at = 0; at < stream.length; at += size)
      got.push(...frames.push(stream.slice(at, at + size)));
    assert.deepEqual(
      got.map((each) => decode(SERVER_MESSAGE, each)),
      messages,
    );
  }
});

test("the tables are those of the .proto files", () => {
  const scalars = {
    uint32: "uint",
    uint64: "uint",
    int32: "int",
    bool: "bool",
    string: "string",
    bytes: "bytes",
  };
  const tableOf = (source, name) => {
    if (source.includes(`enum ${name} {`)) return "uint";
    const [, body] = source.match(new RegExp(`message ${name} \\{(|\\n[^]*?\\n)\\}`));
    const fields = [...body.matchAll(/(?:(repeated|optional) )?(\w+) (\w+) = (\d+);/g)].map(
      (found) => {
        const [, written, type, field, number] = found;
        const inOneof = type !== "uint32" && body.slice(0, found.index).includes("oneof");
        const kind = scalars[type] ?? tableOf(source, type);
        const label = written ? [written] : inOneof && typeof kind === "string" ? ["oneof"] : [];
        return [
          number,
          [field.replace(/_(.)/g, (_, letter) => letter.toUpperCase()), kind, ...label],
        ];
      },
    );
    return Object.fromEntries(fields);
  };
  assert.deepEqual(CLIENT_MESSAGE, tableOf(proto("client"), "ClientMessage"));
  assert.deepEqual(SERVER_MESSAGE, tableOf(proto("client"), "ServerMessage"));
  assert.deepEqual(REGION_FILE, tableOf(proto("region"), "RegionFile"));

  for (const [prefix, values] of Object.entries({
    GROUND: Ground,
    FEATURE: Feature,
    LEVEL: Level,
  })) {
    const found = [...proto("region").matchAll(new RegExp(`${prefix}_(\\w+) = (\\d+)`, "g"))];
    assert.deepEqual(
      values,
      Object.fromEntries(found.map(([, name, number]) => [name, Number(number)])),
    );
  }
});
