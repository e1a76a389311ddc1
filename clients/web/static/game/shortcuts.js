// What a slot of the hotbar stands for just now.

/** @import {Client} from "../pampa/client.js" */
/** @import {Shortcut} from "./rules.js" */

import { bagOf, numberOf, sheetOf, spellOf, total, wornBy } from "./rules.js";

export const HOTBAR_SLOTS = 9;

/**
 * @typedef {Shortcut & {ready: boolean, stack?: number, amount?: number, worn?: boolean}} Slot
 *   `stack` is the id to use, and `amount` counts all the stacks of the definition.
 */

/** @type {(client: Client) => Slot[]} */
export function slotsOf(client) {
  const { hotbar = [], mana = 0 } = sheetOf(client);
  const [bag, worn] = [bagOf(client), wornBy(client)];
  return Array.from({ length: HOTBAR_SLOTS }, (_, index) => {
    /** @type {Shortcut} */
    const { item, spell } = hotbar[index] ?? {};
    if (spell) return { spell, ready: mana >= numberOf(spellOf(client, spell), "manarequerido") };
    if (!item) return { ready: false };
    const stacks = bag.filter(({ definition }) => definition === item);
    const amount = total(stacks);
    return { item, ready: amount > 0, stack: stacks[0]?.id, amount, worn: worn.includes(item) };
  });
}
