// Things that lie on the ground, fill the inventory or are held. Each is drawn round its own
// centre, but a weapon stands upright on its grip.

/** @import {Pen} from "./pen.js" */

import { darker, lighter } from "./pen.js";

/** @typedef {(pen: Pen, colour?: string) => void} ItemPainter */

export const STEEL = "#cdd6e0";
const WOOD = "#96653a";
const GOLD = "#f3c642";

/** @type {Record<string, ItemPainter>} */
export const WEAPONS = {
  sword(pen, colour = STEEL) {
    pen.limb("M0 3v-5", WOOD, 2);
    pen.solid("M-2-3v-15l2-4 2 4v15z", colour);
    pen.limb("M-4-3h8", GOLD, 1.6);
  },
  dagger(pen, colour = STEEL) {
    pen.limb("M0 2v-4", WOOD, 2);
    pen.solid("M-2-3q-.5-6 2-11q2.5 5 2 11z", colour);
    pen.limb("M-2.8-3h5.6", "#8c8490", 1.3);
  },
  axe(pen, colour = STEEL) {
    pen.limb("M0 4v-23", WOOD, 1.8);
    pen.solid("M-2-17h3l5-4q5 6 0 12l-5-4h-3z", colour);
  },
  mace(pen, colour = "#9a97a2") {
    pen.limb("M0 4v-18", WOOD, 2);
    pen.box(-5, -19, 10, 7, colour, 2);
  },
  spear(pen, colour = STEEL) {
    pen.limb("M0 8v-30", WOOD, 1.5);
    pen.solid("M0-30q5 7 0 10q-5-3 0-10z", colour);
  },
  bow(pen, colour = WOOD) {
    pen.line("M-4 7v-24", "#f1ebdc", 0.7);
    pen.limb("M-4 7q12-12 0-24", colour, 1.8);
  },
  staff(pen, colour = "#6fd3f0") {
    pen.limb("M0 7v-26", WOOD, 1.8);
    pen.glow(0, -21, 7, colour);
    pen.oval(0, -21, 3, 3, colour);
  },
};

/** @type {Record<string, ItemPainter>} */
const THINGS = {
  gold(pen) {
    for (const [x, y] of [
      [-5, 4],
      [-5, 1],
      [5, 5],
      [1, 1],
      [1, -2],
      [1, -5],
      [-1, 7],
    ]) {
      pen.oval(x, y, 4.6, 2.6, GOLD);
      pen.spot(x - 1, y - 0.7, 2, 0.8, "#fff3b0");
    }
  },
  armour(pen, colour = "#a9713f") {
    pen.solid("M-4-9q4 4 8 0l7 3-2 6-3-1v10h-12v-10l-3 1-2-6z", colour, 2.5);
    pen.line("M-6 5h12", darker(colour, 0.5), 2);
    pen.line("M-3-4v5", lighter(colour, 0.4), 1.2);
  },
  shield(pen, colour = "#4d7fb8") {
    pen.solid("M0-10l9 3q0 12-9 17q-9-5-9-17z", STEEL);
    pen.flat("M0-7.5l6.7 2.3q-.5 8.5-6.7 12.6q-6.2-4.1-6.7-12.6z", colour);
    pen.oval(0, -1, 2, 2, GOLD);
  },
  helmet(pen, colour = STEEL) {
    pen.solid("M-9 7v-7a9 9 0 0 1 18 0v7h-4v-6h-3.5v4h-3v-4h-3.5v6z", colour, 2.5);
    pen.line("M-5-4q1-2 4-2.5", "#ffffff", 1.1);
  },
  hat(pen, colour = "#5b55b0") {
    pen.oval(0, 5, 11, 3.5, colour);
    pen.solid("M-6 4Q-3-8 5-11Q3-4 6 4q-6 2-12 0z", colour);
    pen.line("M-5.5 2.5q5.5 2 11 0", GOLD, 1.4);
  },
  potion(pen, colour = "#e5484f") {
    pen.solid("M-2.5-8h5v4a7 7 0 1 1-5 0z", "#dff1f5");
    pen.flat("M-5.7 0h11.4a6.2 6.2 0 1 1-11.4 0z", colour);
    pen.box(-3, -10.5, 6, 3, WOOD);
    pen.spot(-2.8, 2.5, 1, 1.8, "#ffffffaa");
  },
  drink(pen, colour = "#4f9a68") {
    pen.solid("M-1.8-11h3.6v5q3.2 1 3.2 5v10h-10v-10q0-4 3.2-5z", colour);
    pen.rect(-5, 0, 10, 5.5, "#f1e6c8");
  },
  food(pen, colour = "#e04a3c") {
    pen.solid("M0-4c10-5 11 13 0 11c-11 2-10-16 0-11z", colour, 2.2);
    pen.line("M0-4q0-3 1-4", "#6b472c", 1.2);
    pen.solid("M1-7q3-4 6-1q-3 3-6 1z", "#62b04a", 0.5);
    pen.spot(-3.5, -0.5, 1.1, 1.8, "#ffffff88");
  },
  rod(pen, colour = WOOD) {
    pen.limb("M-9 10q5-16 15-20", colour, 1.6);
    pen.line("M6-10v14q0 3-2.5 2.5", "#f1ebdc", 0.7);
    pen.oval(6, -1, 1.6, 2, "#e5484f");
  },
  bread(pen) {
    pen.solid("M-10 3q-1-9 10-9t10 9q-10 5-20 0z", "#dba55a", 2.2);
    pen.line("M-5-3l2 3M0-4l2 3M5-3l1.5 3", "#f8e3b0", 1.3);
  },
  meat(pen) {
    pen.limb("M0 1l7 6m0 0l2-1m-2 1l-1 2", "#f4eedd", 2.2);
    pen.solid("M4 4q-13 3-13-7q2-7 8-5q7 3 5 12z", "#c2643c", 2.2);
    pen.line("M-6-3q1-3 4-2.5", "#eda877", 1.2);
  },
  cheese(pen) {
    pen.solid("M-9 0l13-7 5 7v7h-18z", "#f4cd55");
    pen.line("M-9 0h18", "#c79a30", 0.8);
    for (const x of [-4, 3]) pen.spot(x, 3.5, 1.5, 1.3, "#c79a30");
  },
  fish(pen, colour = "#7fb2cf") {
    pen.solid("M10 0q-7-9-15-1l-5-4v10l5-4q8 8 15-1z", colour);
    pen.eye(5.5, -1);
  },
  key(pen, colour = GOLD) {
    pen.limb("M-2-2l9 9m-1-1l2.5-2.5m-5.5-.5l2-2M-2-2a3.5 3.5 0 1 0-.1.1", colour, 1.8);
  },
  gem(pen, colour = "#4fd0c8") {
    pen.solid("M-5-6h10l4 5-9 10-9-10z", colour, 2.5);
    pen.line("M-9-1h18M-3-1l3 10 3-10-3-5z", lighter(colour, 0.6), 0.7);
  },
  ring(pen, colour = "#e5484f") {
    pen.limb("M0-3a5 5 0 1 0 .1 0", GOLD, 1.8);
    pen.oval(0, -4, 3, 2.6, colour);
  },
  scroll(pen, colour = "#c2483f") {
    pen.box(-7, -7, 14, 14, "#f3e6c2");
    for (const y of [-9, 6]) pen.box(-9, y, 18, 3.5, "#dfc995", 2);
    pen.line("M-4-2.5h8M-4 .5h5", "#8c7550", 0.9);
    pen.spot(4, 3, 1.8, 1.8, colour);
  },
  book(pen, colour = "#8f4048") {
    pen.box(-7, -9, 15, 18, colour, 2);
    pen.rect(-5, 5.5, 12.5, 2.3, "#f3e6c2");
    pen.line("M-2-4h6M-2-1h6", GOLD, 1);
  },
  pelt(pen, colour = "#a88258") {
    pen.solid("M0-10l3 3 6-1-2 5v5l3 5-7-1-3 4-3-4-7 1 3-5v-5l-2-5 6 1z", colour);
    pen.spot(0, 0, 2.6, 5.5, lighter(colour));
  },
  bone(pen) {
    pen.limb("M-5 5l10-10m0 0l2.5.5m-2.5-.5l-.5-2.5M-5 5l-2.5-.5m2.5.5l.5 2.5", "#f4eedd", 2.8);
  },
  wood(pen) {
    for (const [x, y] of [
      [-2, 4],
      [1, -2],
    ]) {
      pen.box(x - 8, y - 3, 17, 6, WOOD, 3);
      pen.oval(x + 7, y, 2.4, 3, "#e2bd82");
    }
  },
  ore(pen, colour = GOLD) {
    pen.solid("M-9 5l2-9 7-4 7 4 2 9-8 3z", "#8f8c96", 2.5);
    for (const [x, y] of [
      [-3, -2],
      [3, 0],
      [-1, 4],
    ])
      pen.spot(x, y, 1.6, 1.3, colour);
  },
  arrow(pen) {
    pen.limb("M-7 7l13-13", WOOD, 1.1);
    pen.solid("M9-9l-2 6-4-4z", STEEL, 0.5);
    pen.line("M-6 6h-3M-6 6v3M-4 4h-3M-4 4v3", "#e5484f", 1.2);
  },
  lute(pen) {
    pen.limb("M0 0l8-8", "#6b472c", 2);
    pen.oval(-3, 3, 6.5, 6.5, "#d19a52");
    pen.spot(-2, 2, 2, 2, "#4a3020");
  },
  herb(pen, colour = "#ee7fa8") {
    pen.limb("M0 9v-11m0 8l-5-4m5 2l5-4", "#4f9e45", 1.3);
    pen.oval(0, -5, 4, 4, colour);
    pen.spot(0, -5, 1.4, 1.4, GOLD);
  },
  boat(pen) {
    pen.limb("M-1 3v-14", WOOD, 1.2);
    pen.solid("M0-11q8 5 8 12h-8z", "#f7f1df");
    pen.solid("M-11 3h22q-2 7-7 7h-9q-4 0-6-7z", WOOD);
  },
  chest(pen) {
    pen.solid("M-11 8v-11q0-6 6-6h10q6 0 6 6v11z", WOOD, 2.5);
    pen.line("M-11-1h22M-7-8v16M7-8v16", "#d9b04a", 1.4);
    pen.box(-2, -3, 4, 5, GOLD);
  },
  sack(pen, colour = "#c8a56c") {
    pen.solid("M-3-4l-2-5h10l-2 5q8 5 5 12q-8 3-16 0q-3-7 5-12z", colour, 2.5);
    pen.line("M-3.5-4h7", "#7b4a30", 1.6);
  },
};

/**
 * An item round its centre, 24 units across. One of an unknown look is a sack.
 * @type {(pen: Pen, look: {shape: string, colour?: string}) => void}
 */
export function paintItem(pen, { shape, colour }) {
  if (Object.hasOwn(WEAPONS, shape)) {
    const [offset, scale] = { dagger: [4.5, 1.1], spear: [6, 0.75] }[shape] ?? [5.5, 0.92];
    pen.at({ x: -offset, y: offset, turn: 45, scale }, () => WEAPONS[shape](pen, colour));
  } else {
    (isItemShape(shape) ? THINGS[shape] : THINGS.sack)(pen, colour);
  }
}

/** @param {string} shape */
export function isItemShape(shape) {
  return Object.hasOwn(WEAPONS, shape) || Object.hasOwn(THINGS, shape);
}
