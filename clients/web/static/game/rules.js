// The JSON that the shipped game puts in the protocol's payloads. docs/game.md describes it.

/** @import {Client} from "../pampa/client.js" */
/** @import {Item} from "../pampa/messages.js" */
/** @import {Definition} from "../pampa/world.js" */
/** @import {Text} from "./text.js" */

/**
 * @typedef {{hp?: number, max_hp?: number, weapon?: number, armour?: number, shield?: number,
 *   helmet?: number}} State
 * @typedef {{level?: number, xp?: number, next_level_xp?: number, staff?: boolean, mana?: number,
 *   max_mana?: number, spells?: number[], hotbar?: (Shortcut | null)[]}} Sheet
 * @typedef {{item?: number, spell?: number}} Shortcut `item` is a definition
 * @typedef {{type: string, [field: string]: unknown}} Order a command of the game
 * @typedef {{type?: string, text?: Text, name?: string, definition?: number, amount?: number,
 *   damage?: number, level?: number, minutes?: number, xp?: number, channel?: string,
 *   channels?: string[], friends?: {name: string, online: boolean}[], letters?: GameEvent[],
 *   items?: Stack[], returned?: boolean, spell?: number, target?: number, from?: number,
 *   result?: string}} GameEvent
 * @typedef {{id: number, definition: number, amount: number}} Stack
 * @typedef {{id: number, title?: Text, creature?: number, text?: Text, options: Option[]}} Menu
 * @typedef {{label?: Text, definition?: number, amount?: number, price?: number,
 *   asks?: "amount" | "text", disabled?: boolean}} Option
 * @typedef {{name: string, revision: number, mine: Stack[], theirs: Stack[], accepted: boolean,
 *   they_accepted: boolean}} Trade
 * @typedef {{id: string, title: Text, text: Text, done: boolean, goals: Goal[]}} Quest
 * @typedef {{text: Text, have: number, need: number}} Goal
 * @typedef {{offers: number[], receivers: number[], places: {quest: string, tile: Tile}[]}} Marks
 * @typedef {{plane: number, x: number, y: number}} Tile
 * @typedef {{id: number, name: string}} Member
 */

export const SLOTS = /** @type {const} */ (["weapon", "armour", "shield", "helmet"]);
export const ATTACK_MS = 800;
/** Values of `objtype`. */
export const [GOLD, SCROLL, BOAT] = [5, 24, 31];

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

/** @type {(client: Client) => Sheet} */
export function sheetOf({ details }) {
  return read(details?.sheet);
}

/** @type {(client: Client) => number[]} The definitions of the equipment that is on. */
export function wornBy({ details }) {
  const state = read(details?.state);
  return SLOTS.flatMap((slot) => state[slot] ?? []);
}

/** @type {(client: Client, objtype: number) => number} How many of that type the bag holds. */
export function carried({ details, world }, objtype) {
  const objects = world?.definitions.objects ?? {};
  return total(
    details?.inventory.filter((item) => numberOf(objects[item.definition], "objtype") === objtype),
  );
}

/** @param {Stack[]} [stacks] */
export function total(stacks = []) {
  return stacks.reduce((sum, { amount }) => sum + amount, 0);
}

/** @type {(client: Client) => Item[]} In an order that does not change with the amounts. */
export function bagOf({ details }) {
  return details?.inventory.toSorted((a, b) => a.definition - b.definition || a.id - b.id) ?? [];
}

/** @type {(client: Client, spell: number) => Definition | undefined} */
export function spellOf({ world }, spell) {
  return world?.definitions.spells?.[spell];
}

/** @param {Definition | undefined} spell */
export function heals(spell) {
  return numberOf(spell, "subehp") === 1;
}
