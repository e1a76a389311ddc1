// The JSON that the shipped game puts in the protocol's payloads. docs/game.md describes it.

/** @import {Client} from "../pampa/client.js" */
/** @import {Item} from "../pampa/messages.js" */
/** @import {Definition} from "../pampa/world.js" */
/** @import * as Game from "../pampa/adventure.js" */

import { readJson, sendJson } from "../pampa/json-game.js";

/**
 * Any member of a union, with every field of any of them optional.
 * @template U
 * @typedef {{[K in U extends unknown ? keyof U : never]?:
 *   U extends {[_ in K]?: infer V} ? (K extends keyof U ? V : never) : never}} AnyOf
 */

/**
 * @typedef {Game.Public} State
 * @typedef {Partial<Game.Sheet>} Sheet
 * @typedef {AnyOf<Game.Shortcut>} Shortcut `item` is a definition
 * @typedef {{type: string, [field: string]: unknown}} Order a command of the game, or of a script
 * @typedef {AnyOf<Game.Event>} GameEvent
 * @typedef {Game.Stack} Stack
 * @typedef {Game.Menu} Menu
 * @typedef {Game.MenuOption} Option
 * @typedef {Extract<Game.Event, {type: "trade"}>} Trade
 * @typedef {Game.Quest} Quest
 * @typedef {Game.Goal} Goal
 * @typedef {Game.Tile} Tile
 * @typedef {Game.Member} Member
 * @typedef {{offers: number[], receivers: number[], places: {quest: string, tile: Tile}[]}} Marks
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
  return { ...readJson(bytes) };
}

/** @type {(client: Client, order: Order) => boolean} Whether it could be sent. */
export function send(client, order) {
  return sendJson(client, order) !== undefined;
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
