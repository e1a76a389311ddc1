// Sprites for what moves or can be carried.

/** @import {CreatureLook} from "./looks.js" */
/** @import {Look, Stance} from "./people.js" */
/** @import {Sprite} from "./sprites.js" */

import { EAST } from "../pampa/geometry.js";
import { BEASTS } from "./beasts.js";
import { paintItem } from "./items.js";
import { MONSTERS, paintBoat } from "./monsters.js";
import { newCanvas, Pen } from "./pen.js";
import { paintPerson } from "./people.js";
import { paintSpell } from "./spells.js";

/** Shapes that hover, swim or pulse, and so move while they stand still. */
const RESTLESS = new Set(
  "bat bird ghost slime elemental eye fish shark kraken ship dragon".split(" "),
);
/** In units, where a shape is much lower or higher than a person. */
const HEIGHTS = new Map([
  ..."rat rabbit crab fish frog beetle turtle crocodile chicken snake slime shark pig"
    .split(" ")
    .map((shape) => /** @type {const} */ ([shape, 22])),
  ..."wolf boar sheep spider scorpion tiger cow bear bat bird"
    .split(" ")
    .map((shape) => /** @type {const} */ ([shape, 28])),
  ..."golem treant dragon mage witch ship"
    .split(" ")
    .map((shape) => /** @type {const} */ ([shape, 46])),
]);

/** @param {CreatureLook} look */
export const heightOf = (look) => (HEIGHTS.get(look.shape) ?? 38) * look.scale;
/** @param {CreatureLook} look */
export const isRestless = (look) => RESTLESS.has(look.shape);

/**
 * @param {CreatureLook} look
 * @param {Stance & {west: boolean, afloat: boolean, hurt: boolean, dead: boolean}} stance
 *   `west` is the way that a figure with only a side view last faced
 * @returns {Sprite}
 */
export function bodySprite(look, stance) {
  const { person, shape, colour, scale } = look;
  const { frame, west, afloat, hurt, dead } = stance;
  /** @param {Pen} pen */
  const figure = (pen) => {
    if (!person) {
      pen.at({ mirror: west }, () => (BEASTS[shape] ?? MONSTERS[shape])(pen, frame, colour));
    } else if (afloat) {
      const seated = { ...stance, heading: stance.heading % 2 ? EAST : stance.heading, frame: 0 };
      const crew = () =>
        pen.at({ x: -6, y: -1, scale: 0.85 }, () => paintPerson(pen, person, seated));
      pen.at({ mirror: west }, () => paintBoat(pen, frame, "#f7f1df", crew));
    } else {
      if (!dead) pen.shadow(9);
      paintPerson(pen, person, stance);
    }
  };
  return {
    key: JSON.stringify([look, stance]),
    bounds: [-32, -54, 64, 68].map((side) => side * scale),
    paint(pen) {
      const fallen = dead && person && !afloat;
      pen.at(fallen ? { x: -16, y: -5, turn: 90, scale } : { scale }, () => figure(pen));
      if (!hurt && !dead) return;
      pen.context.globalCompositeOperation = "source-atop";
      pen.rect(-99, -149, 198, 198, dead ? "#3a305077" : "#ff403099");
    },
  };
}

/**
 * @param {Look} look
 * @returns {Sprite}
 */
export function itemSprite(look) {
  return {
    key: `item ${look.shape} ${look.colour}`,
    bounds: [-16, -24, 32, 32],
    paint(pen) {
      pen.shadow(8, 3);
      pen.at({ y: -7, scale: 0.85 }, () => paintIcon(pen, look));
    },
  };
}

/** @type {(look: Look, size: number) => HTMLCanvasElement} `size` is in pixels. */
export function itemIcon(look, size) {
  return icon(size, (pen) => paintIcon(pen, look));
}

/** @type {(shape: string, size: number) => HTMLCanvasElement} */
export function spellIcon(shape, size) {
  return icon(size, (pen) => paintSpell(pen, shape));
}

/** @type {(size: number, paint: (pen: Pen) => void) => HTMLCanvasElement} */
function icon(size, paint) {
  const pen = new Pen(newCanvas(size, size));
  pen.at({ x: size / 2, y: size / 2, scale: size / 28 }, () => paint(pen));
  return pen.context.canvas;
}

/** @type {(pen: Pen, look: Look) => void} */
function paintIcon(pen, look) {
  paintItem(pen, look.shape === "robe" ? { ...look, shape: "armour" } : look);
}
