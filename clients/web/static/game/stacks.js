// How items and spells are shown in the panels.

/** @import {Item} from "../pampa/messages.js" */
/** @import {Definition, World} from "../pampa/world.js" */

import { itemIcon, spellIcon } from "../art/figures.js";
import { itemLook, spellLook } from "../art/looks.js";
import { newCanvas } from "../art/pen.js";
import { readJson } from "../pampa/json-game.js";
import { button, element } from "./dom.js";
import { numberOf } from "./rules.js";
import { language, stackName, t, textOf } from "./text.js";

/** @typedef {{definition: number, amount?: number}} Stack */

const ICON_PIXELS = 96;
/** @type {[unit: string, seconds: number][]} The same symbols serve in both languages. */
const UNITS = [
  ["d", 86_400],
  ["h", 3600],
  ["min", 60],
  ["s", 1],
];

/** @type {(stack: Stack, world: World | undefined, action: () => void) => HTMLButtonElement} */
export function stackButton(stack, world, action) {
  const made = button(action);
  fillSlot(made, iconOf(stack, world), describe(stack, world), stack.amount);
  return made;
}

/** @type {(slot: HTMLElement, picture: Node | string, name: string, amount?: number) => void} */
export function fillSlot(slot, picture, name, amount = 1) {
  slot.replaceChildren(picture, amount > 1 ? element("b", `${amount}`) : "");
  slot.title = name;
  slot.ariaLabel = name;
}

/** @type {(name: string, detail: string) => HTMLElement} For a row of a list, beside a picture. */
export function caption(name, detail) {
  return element("span", element("bdi", name), element("small", detail));
}

/**
 * Changes whenever the buttons would come out otherwise for the same stacks.
 * @param {World | undefined} world
 */
export function lookRevision(world) {
  return [world?.manifest.version, world?.atlas && world.revision, language()];
}

/** @type {(stack: Stack, world: World | undefined) => string} */
export function describe({ definition: number, amount }, world) {
  const definition = world?.definitions.objects[number];
  return [stackName(definition, amount), powersOf(definition)].filter(Boolean).join(" · ");
}

/** @param {Definition | undefined} definition */
export function powersOf(definition) {
  const [hit, guard] = ["hit", "def"].map((key) => ({
    from: numberOf(definition, `min${key}`),
    to: numberOf(definition, `max${key}`),
  }));
  return [hit.to && t("damage", hit), guard.to && t("defence", guard)].filter(Boolean).join(" · ");
}

/**
 * What tells a stack from others of its definition: its data, and the time that it has left.
 * @param {Item} item
 * @param {number} now in milliseconds since 1970
 */
export function factsOf({ state, expiresMs }, now) {
  const expiry = expiresMs ? [t("expires", { time: duration(expiresMs - now) })] : [];
  return [...linesOf(readJson(state)), ...expiry];
}

/** @type {(data: any) => string[]} An item's data, for people. */
export function linesOf(data) {
  /** @param {unknown} value */
  const show = (value) => (typeof value === "string" ? value : JSON.stringify(value));
  if (data === undefined || data === null) return [];
  if (typeof data !== "object" || Array.isArray(data)) return [show(data)];
  if (data.label) return [textOf(data.label)];
  return Object.entries(data).map(([key, value]) => `${key}: ${show(value)}`);
}

/** @type {(ms: number) => string} In its two largest units. */
function duration(ms) {
  const seconds = Math.max(0, Math.ceil(ms / 1000));
  const parts = UNITS.map(([unit, size], index) => {
    const rest = seconds % (UNITS[index - 1]?.[1] ?? Infinity);
    return `${Math.floor(rest / size)} ${unit}`;
  });
  const first = UNITS.findIndex(([, size]) => Math.max(1, seconds) >= size);
  return parts.slice(first, first + 2).join(" ");
}

/** @param {Definition | undefined} spell */
export function spellPicture(spell) {
  return spellIcon(spellLook(spell), ICON_PIXELS);
}

/** @type {(stack: Stack, world: World | undefined) => HTMLCanvasElement} */
export function iconOf({ definition: number }, world) {
  const definition = world?.definitions.objects[number];
  const own = newCanvas(ICON_PIXELS, ICON_PIXELS);
  const drawn = world?.atlas?.draw(own, numberOf(definition, "grhindex"), 0, 0, ICON_PIXELS);
  return drawn ? own.canvas : itemIcon(itemLook(number, definition), ICON_PIXELS);
}
