// What stands on a tile and never moves: plants, stones and furniture.

/** @import {Pen} from "./pen.js" */
/** @import {Sprite} from "./sprites.js" */

import { Feature, Ground } from "../pampa/region.js";
import { darker, ellipse, hash, lighter, pick } from "./pen.js";

const VARIANTS = 6;
const WOOD = "#8d5f38";
const STONE = "#a3a1a8";
const SMALL = [-22, -42, 44, 52];
const TALL = [-36, -74, 72, 86];

/** @typedef {(pen: Pen, look: {chance: number, frame: number, snowy: boolean}) => void} Painter */

/** @type {(pen: Pen, clumps: number[][], colour: string) => void} */
function foliage(pen, clumps, colour) {
  pen.solid(
    clumps.map(([x, y, r]) => ellipse(x, y, r, r * 0.88)).join(""),
    darker(colour, 0.12),
    4,
  );
  for (const [x, y, r] of clumps) {
    pen.spot(x - r * 0.12, y - r * 0.2, r * 0.76, r * 0.62, colour);
    pen.spot(x - r * 0.28, y - r * 0.4, r * 0.4, r * 0.27, lighter(colour, 0.16));
    pen.line(`M${x} ${y + r * 0.2}q1.5 2 3 0m1-3q1.5 2 3 0`, darker(colour, 0.2), 0.8);
  }
}

/** @type {Painter} */
function tree(pen, { chance, snowy }) {
  const leaves = ["#4f9e45", "#5fae4a", "#3f8f4c", "#6cb04a", "#479648", "#86b040"];
  pen.shadow(19, 7);
  pen.at({ scale: 0.92 + hash(chance * 64) * 0.16, mirror: chance > 0.5 }, () => {
    pen.solid("M-8 1Q-3-3-4-24h8Q3-3 8 1Q4 2 2 0Q0 3-2 0Q-4 2-8 1z", WOOD, 3);
    const clumps = [
      [-14, -29, 11],
      [14, -30, 11],
      [0, -27, 12],
      [-10, -43, 12],
      [11, -44, 11],
      [0, -50, 12],
      [1, -38, 11],
    ];
    foliage(pen, clumps, snowy ? "#cfe2e6" : pick(leaves, chance));
    if (chance > 0.16 || snowy) return;
    for (const [x, y] of clumps.slice(0, 5)) pen.oval(x + 3, y + 2, 1.7, 1.7, "#e5483c");
  });
}

/** @type {Painter} */
function pine(pen, { chance, snowy }) {
  const needles = pick(["#2f7a55", "#37855a", "#2b6f58"], chance);
  pen.shadow(16, 6);
  pen.box(-3, -12, 6, 13, WOOD);
  for (const [y, scale] of [
    [-9, 1],
    [-23, 0.8],
    [-36, 0.58],
  ]) {
    pen.at({ y: y * (0.95 + chance * 0.15), scale }, () => {
      pen.solid("M0-32Q8-12 20-1q-6 3-10 0q-4 5-10 2q-6 3-10-2q-4 3-10 0Q-8-12 0-32z", needles, 4);
      const cap = snowy
        ? "M0-32Q5-18 13-8l-7-1-5 4-5-4-9 1Q-5-18 0-32z"
        : "M-1-27Q-6-13-14-4q7-2 10-8z";
      pen.flat(cap, snowy ? "#f4f9fc" : lighter(needles, 0.16));
    });
  }
}

/** @type {Painter} */
function palm(pen, { chance }) {
  pen.shadow(14, 5);
  pen.at({ mirror: chance > 0.5 }, () => {
    pen.limb("M-1-1Q-3-24 6-42", "#b08a55", 5);
    pen.line("M-3-8h4M-2.5-16h4M-1-24h4M1-32h4", "#7d5c36", 0.9);
    for (const [turn, mirror] of [
      [-55, 0],
      [-50, 1],
      [30, 0],
      [28, 1],
      [-12, 0],
      [-10, 1],
    ]) {
      pen.at({ x: 6, y: -43, turn, mirror: mirror > 0 }, () => {
        pen.solid("M0 0Q13-12 25 3l-6-2-1 2-4-4-2 3-3-3z", turn > 0 ? "#3f9548" : "#5ab44e");
      });
    }
    for (const x of [4, 8]) pen.oval(x, -40, 2.4, 2.4, "#74502e");
  });
}

/** @type {Painter} */
function bush(pen, { chance, snowy }) {
  const clumps = [
    [-7, -5, 7],
    [7, -5, 7],
    [0, -11, 8],
    [0, -4, 7],
  ];
  pen.shadow(15, 5);
  foliage(pen, clumps, snowy ? "#cfe2e6" : pick(["#4f9e45", "#62a848", "#44904e"], chance));
  if (chance < 0.66) return;
  for (const [x, y] of clumps)
    pen.spot(x + 2, y - 1, 1.3, 1.3, chance > 0.83 ? "#f2a3c0" : "#d9403e");
}

/** @type {Painter} */
function rock(pen, { chance, snowy }) {
  pen.shadow(15, 5);
  pen.at({ mirror: chance > 0.5, scale: 0.85 + hash(chance * 64) * 0.2 }, () => {
    pen.solid("M-14-2l2-10 7-8 10 1 7 8 2 10-8 4h-13z", STONE, 4);
    pen.flat("M-11-12l6-7 9 1 3 5-9 4z", snowy ? "#f4f9fc" : lighter(STONE));
    pen.line("M-2-9l1 6 4 2", darker(STONE, 0.35), 0.8);
    if (chance < 0.5) pen.solid("M7 3l2-6h5l3 5-4 2z", STONE);
  });
}

/** @type {Painter} */
function flowers(pen, { chance }) {
  const petals = pick(["#fdfbf0", "#f6d04d", "#ee7fa8", "#9d8cf0", "#f0684f", "#8fd0f5"], chance);
  for (let index = 0; index < 4; index++) {
    const x = -10 + index * 6.5;
    pen.at({ x, y: 3 - hash(index, chance * 64) * 18 }, () => {
      pen.line("M0 0v-5M0-1l2.5-2", "#3f7f3c", 1);
      for (let turn = 0; turn < 360; turn += 72) {
        pen.at({ y: -6, turn }, () => pen.spot(0, -1.7, 1.3, 1.4, petals));
      }
      pen.spot(0, -6, 1, 1, "#e89b2c");
    });
  }
}

/** @type {Painter} */
export function sign(pen) {
  pen.shadow(8);
  pen.box(-2, -22, 4, 23, WOOD);
  pen.box(-11, -23, 22, 13, "#cfa468", 2);
  pen.line("M-7-19h14M-7-15h9", "#7b5530", 1.1);
}

/** @type {Painter} */
function torch(pen, { frame }) {
  pen.glow(0, -24, 34 + (frame % 2), "#ffc860", "55");
  pen.shadow(7);
  pen.box(-4, -4, 8, 5, STONE);
  pen.box(-1.5, -22, 3, 19, "#56484a");
  pen.flame(0, -25, 1.1, frame);
  pen.solid("M-6-26h12l-3 6h-6z", "#56484a");
}

/** @type {Painter} */
export function teleport(pen, { frame }) {
  pen.glow(0, -9, 26, "#a98cff", "99");
  pen.oval(0, -8, 14, 11, STONE);
  pen.spot(0, -8, 11, 8.2, "#33206e");
  pen.glow(0, -8, 9, "#c9f0ff", "ee");
  for (let arm = 0; arm < 3; arm++) {
    pen.at({ y: -8, turn: arm * 120 + frame * 30 }, () => pen.line("M1 0q5-1 5 5", "#b9a2ff", 1.4));
    pen.spot(arm * 8 - 8, -14 - ((frame + arm * 3) % 4) * 4, 1, 1, "#eee6ff");
  }
}

/** @type {Painter} */
function grave(pen, { chance }) {
  pen.shadow(11, 5);
  if (chance < 0.4) {
    pen.solid("M-3 0v-13h-6v-6h6v-6h6v6h6v6h-6v13z", STONE);
    return;
  }
  pen.solid("M-8 0v-14a8 8 0 0 1 16 0v14z", STONE, 2.5);
  pen.line("M0-17v9M-3-14h6", darker(STONE, 0.4), 1.2);
  pen.spot(-5, -1, 4, 2, "#5f9a4c");
}

/** @type {Painter} */
function well(pen) {
  pen.shadow(18, 8);
  pen.solid("M-14-11v9a14 7 0 0 0 28 0v-9z", STONE, 3);
  pen.line("M-14-6a14 7 0 0 0 28 0M-7 0v4M4 1v4M-1-4v5M9-6v5", darker(STONE, 0.35), 0.8);
  pen.oval(0, -11, 14, 7, lighter(STONE));
  pen.spot(0, -11, 10, 4.4, "#27587f");
  pen.both(() => pen.box(10.5, -32, 3, 21, WOOD));
  pen.line("M0-30v9", "#e4d3a4", 1);
  pen.box(-3, -21, 6, 5, WOOD);
  pen.solid("M-19-28l6-12h26l6 12z", "#c2583f", 3);
  pen.line("M-15-34h30", darker("#c2583f"), 0.8);
}

/** @type {Painter} */
export function barrel(pen) {
  pen.shadow(12);
  pen.solid("M-8-19q-4 10 0 19q8 4 16 0q4-9 0-19z", "#a8743f", 3);
  pen.line("M-9.5-13q9.5 4 19 0M-9.5-5q9.5 4 19 0", "#554a50", 1.6);
  pen.oval(0, -19, 8, 3.5, "#c7975a");
}

/** @type {Painter} */
function crate(pen) {
  pen.shadow(14);
  pen.box(-11, -22, 22, 24, "#b5854c");
  pen.rect(-10.5, -21.5, 21, 7, "#d3a869");
  pen.line("M-9-12h18v12h-18zl18 12", "#7b5530", 1.3);
}

/** @type {Painter} */
function table(pen) {
  pen.shadow(14);
  pen.both(() => pen.box(8, -8, 3.5, 10, WOOD));
  pen.box(-14, -19, 28, 14, "#b9834a", 2);
  pen.oval(-4, -13, 4.5, 2.8, "#f1ebdc");
  pen.box(5, -20, 4, 7, "#6f9fb8");
}

/** @type {Painter} */
function shelves(pen) {
  pen.box(-13, -34, 26, 36, WOOD);
  for (const y of [-31, -20, -9]) {
    pen.rect(-10.5, y, 21, 8.5, darker(WOOD, 0.55));
    for (let x = -10; x < 8; x += 3.4) {
      const chance = hash(x * 10, y);
      const cover = pick(["#c2583f", "#4d7fb8", "#d9b04a", "#5f9a4c", "#e8dfc8"], chance);
      pen.rect(x, y + 1 + chance * 2, 2.8, 7.5 - chance * 2, cover);
    }
  }
}

/** @type {Record<number, {paint: Painter, bounds: number[], animated?: boolean} | undefined>} */
const FEATURES = {
  [Feature.TREE]: { paint: tree, bounds: TALL },
  [Feature.PINE]: { paint: pine, bounds: TALL },
  [Feature.PALM]: { paint: palm, bounds: TALL },
  [Feature.BUSH]: { paint: bush, bounds: SMALL },
  [Feature.ROCK]: { paint: rock, bounds: SMALL },
  [Feature.FLOWERS]: { paint: flowers, bounds: SMALL },
  [Feature.SIGN]: { paint: sign, bounds: SMALL },
  [Feature.GRAVE]: { paint: grave, bounds: SMALL },
  [Feature.WELL]: { paint: well, bounds: SMALL },
  [Feature.TORCH]: { paint: torch, bounds: [-36, -60, 72, 72], animated: true },
  [Feature.TELEPORT]: { paint: teleport, bounds: [-27, -36, 54, 54], animated: true },
  [Feature.FURNITURE]: {
    paint: (pen, look) =>
      pick([barrel, crate, table, shelves, barrel, table], look.chance)(pen, look),
    bounds: SMALL,
  },
};

/**
 * @param {number} feature
 * @param {number} ground
 * @param {number} seed between 0 and 1, the tile's own
 * @param {number} now
 * @returns {Sprite | undefined}
 */
export function featureSprite(feature, ground, seed, now) {
  const kind = FEATURES[feature];
  if (!kind) return undefined;
  const chance = kind.animated ? 0 : (Math.floor(seed * VARIANTS) + 0.5) / VARIANTS;
  const frame = kind.animated ? Math.floor(now / 140 + seed * 4) % 4 : 0;
  const snowy = ground === Ground.SNOW;
  return {
    key: `feature ${feature} ${chance} ${frame} ${snowy}`,
    bounds: kind.bounds,
    paint: (pen) => kind.paint(pen, { chance, frame, snowy }),
  };
}

/** @type {Sprite} A glint on water. */
export const RIPPLE = {
  key: "ripple",
  bounds: [-12, -16, 24, 12],
  paint: (pen) => pen.line("M-9-11q3 3 6 0q3 3 6 0M1-7q3 2.5 6 0", "#e8faff", 1.2),
};
