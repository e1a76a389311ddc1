// The JSON that the shipped game puts in the protocol's payloads. docs/game.md describes it.

/** @import {Client} from "../pampa/client.js" */
/** @import {Definition} from "../pampa/world.js" */

/**
 * @typedef {{hp?: number, max_hp?: number, weapon?: number, armour?: number, shield?: number,
 *   helmet?: number}} State
 * @typedef {{level?: number, xp?: number, next_level_xp?: number, staff?: boolean}} Sheet
 * @typedef {{type: string, [field: string]: unknown}} Order a command of the game
 * @typedef {{type?: string, text?: string, name?: string, definition?: number, amount?: number,
 *   damage?: number, level?: number, minutes?: number, xp?: number, channel?: string,
 *   channels?: string[], friends?: {name: string, online: boolean}[], letters?: GameEvent[],
 *   items?: Stack[], returned?: boolean}} GameEvent
 * @typedef {{id: number, definition: number, amount: number}} Stack
 */

export const SLOTS = /** @type {const} */ (["weapon", "armour", "shield", "helmet"]);
export const ATTACK_MS = 800;
const BOAT = 31;

/**
 * @param {Uint8Array | undefined} bytes
 * @returns {any} `{}` for what is not a JSON object, as another game's payloads may not be
 */
export function read(bytes) {
  try {
    return { ...JSON.parse(new TextDecoder().decode(bytes)) };
  } catch {
    return {};
  }
}

/** @type {(client: Client, order: Order) => boolean} Whether it could be sent. */
export function send(client, order) {
  return client.act({ game: new TextEncoder().encode(JSON.stringify(order)) }) !== undefined;
}

/** @type {(definition: Definition | undefined, key: string) => number} */
export function numberOf(definition, key) {
  return Number.parseInt(definition?.[key] ?? "", 10) || 0;
}

/** @param {Client} client */
export function hasBoat({ details, world }) {
  const objects = world?.definitions.objects ?? {};
  return (details?.inventory ?? []).some(
    (item) => numberOf(objects[item.definition], "objtype") === BOAT,
  );
}
