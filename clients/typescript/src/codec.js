// Protobuf, as far as Pampa's messages need it, and the length-prefixed stream that carries them.
// Integers are plain numbers. They pass 2^32, so arithmetic stands in for the bit operators.

/**
 * A message's fields by number. A `oneof` or `optional` one is left out when absent, as a message is.
 * @typedef {{[number: number]: [name: string, type: Type, label?: Label]}} Table
 * @typedef {"repeated" | "oneof" | "optional"} Label
 * @typedef {"uint" | "int" | "bool" | "string" | "bytes" | Table} Type
 */

/** Bytes that are not the message that they should be. */
export class Malformed extends Error {}

const [VARINT, FIXED64, DELIMITED, FIXED32] = [0, 1, 2, 5];
const LARGEST_MESSAGE = 64 * 2 ** 20;
const DEFAULTS = { uint: 0, int: 0, bool: false, string: "", bytes: new Uint8Array() };
const toText = new TextDecoder("utf-8", { ignoreBOM: true });
const fromText = new TextEncoder();

/**
 * @param {Table} table
 * @param {Uint8Array} bytes
 * @returns {any} an object with the table's names
 */
export function decode(table, bytes) {
  /** @type {Record<string, any>} */
  const message = {};
  for (const [name, type, label] of Object.values(table)) {
    if (label === "repeated") message[name] = [];
    else if (!label && typeof type === "string") message[name] = DEFAULTS[type];
  }
  const reader = new Reader(bytes);
  while (!reader.done) {
    const key = reader.uint();
    const [field, wire] = [table[key >>> 3], key & 7];
    if (!field) {
      reader.skip(wire);
      continue;
    }
    const [name, type, label] = field;
    if (wire === wireOf(type)) {
      if (label === "repeated") message[name].push(reader.value(type));
      else message[name] = reader.value(type);
    } else if (wire === DELIMITED && label === "repeated") {
      const packed = new Reader(reader.take(reader.uint()));
      while (!packed.done) message[name].push(packed.value(type));
    } else {
      throw new Malformed(`${name} has wire type ${wire}`);
    }
  }
  return message;
}

/**
 * Writes every field that is not `undefined`, since a zero in a `oneof` must be written.
 * @param {Table} table
 * @param {Record<string, any>} message
 * @returns {number[]}
 */
export function encode(table, message) {
  return Object.entries(table).flatMap(([number, [name, type, label]]) => {
    if (message[name] === undefined) return [];
    /** @type {any[]} */
    const values = label === "repeated" ? message[name] : [message[name]];
    const key = varint(Number(number) * 8 + wireOf(type));
    return values.flatMap((value) => [...key, ...encodeValue(type, value)]);
  });
}

/**
 * A message behind its length.
 * @param {Table} table
 * @param {Record<string, any>} message
 */
export function frame(table, message) {
  return Uint8Array.from(encodeValue(table, message));
}

/** Cuts a stream, which may arrive split or joined anywhere, into its messages. */
export class Frames {
  /** @type {Uint8Array} */
  #rest = new Uint8Array();

  /**
   * @param {Uint8Array} bytes
   * @returns {Uint8Array[]} the messages that are now whole
   */
  push(bytes) {
    const joined = new Uint8Array(this.#rest.length + bytes.length);
    joined.set(this.#rest);
    joined.set(bytes, this.#rest.length);
    this.#rest = joined;

    const messages = [];
    while (this.#rest.some((byte) => byte < 0x80)) {
      const reader = new Reader(this.#rest);
      const length = reader.uint();
      if (length > LARGEST_MESSAGE) throw new Malformed(`a message of ${length} bytes`);
      if (reader.at + length > this.#rest.length) break;
      messages.push(reader.take(length));
      this.#rest = this.#rest.subarray(reader.at);
    }
    return messages;
  }
}

class Reader {
  at = 0;

  /** @param {Uint8Array} bytes */
  constructor(bytes) {
    this.bytes = bytes;
  }

  get done() {
    return this.at >= this.bytes.length;
  }

  /** @param {Type} type */
  value(type) {
    if (type === "uint") return this.uint();
    if (type === "int") return this.int();
    if (type === "bool") return this.int() !== 0;
    const bytes = this.take(this.uint());
    if (type === "bytes") return bytes.slice();
    return type === "string" ? toText.decode(bytes) : decode(type, bytes);
  }

  uint() {
    let value = 0;
    for (let scale = 1, byte = 0x80; byte >= 0x80; scale *= 128) {
      byte = this.byte();
      value += (byte & 0x7f) * scale;
    }
    if (!Number.isSafeInteger(value)) throw new Malformed("an integer of more than 53 bits");
    return value;
  }

  /** A negative one takes ten bytes, of which the first five hold its 32 bits. */
  int() {
    let value = 0;
    for (let shift = 0, byte = 0x80; byte >= 0x80; shift += 7) {
      byte = this.byte();
      if (shift < 32) value |= (byte & 0x7f) << shift;
    }
    return value;
  }

  byte() {
    if (this.done) throw new Malformed("the message ends inside a number");
    return this.bytes[this.at++];
  }

  /** @param {number} length */
  take(length) {
    this.at += length;
    if (this.at > this.bytes.length) throw new Malformed("the message ends inside a field");
    return this.bytes.subarray(this.at - length, this.at);
  }

  /** @param {number} wire */
  skip(wire) {
    if (wire === VARINT) this.int();
    else if (wire === DELIMITED) this.take(this.uint());
    else if (wire === FIXED64) this.take(8);
    else if (wire === FIXED32) this.take(4);
    else throw new Malformed(`wire type ${wire}`);
  }
}

/** @param {Type} type */
function wireOf(type) {
  return type === "uint" || type === "int" || type === "bool" ? VARINT : DELIMITED;
}

/**
 * @param {Type} type
 * @param {any} value
 * @returns {number[]}
 */
function encodeValue(type, value) {
  if (wireOf(type) === VARINT) return varint(Number(value));
  let bytes = value;
  if (type === "string") bytes = fromText.encode(value);
  else if (typeof type === "object") bytes = encode(type, value);
  return [...varint(bytes.length), ...bytes];
}

/** @param {number} value */
function varint(value) {
  const bytes = [];
  let rest = BigInt.asUintN(64, BigInt(value));
  for (; rest >= 0x80n; rest >>= 7n) bytes.push(Number(rest & 0x7fn) | 0x80);
  return [...bytes, Number(rest)];
}
