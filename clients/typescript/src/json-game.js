/** @import {Client} from "./client.js" */

import { Emitter } from "./emitter.js";

const [toText, fromText] = [new TextDecoder(), new TextEncoder()];

/**
 * @param {Uint8Array | undefined} bytes
 * @returns {any} nothing if they are not JSON
 */
export function readJson(bytes) {
  try {
    return JSON.parse(toText.decode(bytes));
  } catch {
    return undefined;
  }
}

/**
 * @param {Client} client
 * @param {unknown} command
 * @returns {number | undefined} its number, or nothing if it cannot be sent now
 */
export function sendJson(client, command) {
  return client.act({ game: fromText.encode(JSON.stringify(command)) })?.number;
}

/**
 * A client's payloads as the types of a game that speaks JSON. They are not checked as they arrive.
 *
 * Its `event` has the id of the entity that the event is about, if there is one.
 * @template Command, Event
 * @template [State=unknown]
 * @template [Sheet=unknown]
 * @extends {Emitter<{event: [event: Event, entity?: number]}>}
 */
export class JsonGame extends Emitter {
  #client;

  /** @param {Client} client */
  constructor(client) {
    super();
    this.#client = client;
    client.on("event", (payload) => this.#tell(payload));
    client.view.on("event", (entity, payload) => this.#tell(payload, entity));
  }

  /** @returns {Sheet | undefined} */
  get sheet() {
    return readJson(this.#client.details?.sheet);
  }

  /**
   * @param {{state: Uint8Array} | undefined} holder an entity, or the client's `details`
   * @returns {State | undefined}
   */
  stateOf(holder) {
    return readJson(holder?.state);
  }

  /**
   * @param {Command} command
   * @returns {number | undefined} its number, or nothing if it cannot be sent now
   */
  send(command) {
    return sendJson(this.#client, command);
  }

  /** @type {(payload: Uint8Array, entity?: number) => void} */
  #tell(payload, entity) {
    const event = readJson(payload);
    if (event !== undefined) this.emit("event", event, entity);
  }
}
