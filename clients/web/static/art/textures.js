// What each kind of ground looks like, as a pattern that repeats.

import { Ground } from "../pampa/region.js";
import { darker, hash, lighter, mix, newCanvas, Pen, pick, UNITS } from "./pen.js";

/** A pattern's side, in tiles. */
export const PATTERN_TILES = 8;
const SIDE = PATTERN_TILES * UNITS;

export const GROUND_COLOURS = {
  [Ground.VOID]: "#14111c",
  [Ground.GRASS]: "#7cb454",
  [Ground.FOREST]: "#54924a",
  [Ground.SAND]: "#ead59a",
  [Ground.DIRT]: "#a07c54",
  [Ground.ROAD]: "#cdab76",
  [Ground.SNOW]: "#eaf2f8",
  [Ground.CAVE]: "#6a6070",
  [Ground.PAVING]: "#b9b0a2",
  [Ground.BOARDS]: "#b98a56",
  [Ground.BRIDGE]: "#a67848",
  [Ground.WATER]: "#3584bd",
  [Ground.SHALLOWS]: "#58b4d0",
  [Ground.LAVA]: "#e8571f",
  [Ground.FIELD]: "#96703f",
};

/** @typedef {(pen: Pen, colour: string) => void} Texture */

/** @type {Texture} */
function grass(pen, colour) {
  patches(pen, colour);
  scatter(pen, 150, 2, (chance) => {
    const blade = chance < 0.6 ? darker(colour, 0.16) : lighter(colour, 0.2);
    pen.line("M-2 0l-1-2.6M0 0v-3.8M2 0l1.2-2.6", blade, 0.9);
  });
  scatter(pen, 14, 3, (chance) => pen.spot(0, 0, 0.9, 0.9, chance < 0.5 ? "#f7f3d4" : "#f1d960"));
}

/** @type {Texture} */
function earth(pen, colour) {
  patches(pen, colour);
  scatter(pen, 170, 4, (chance) => pen.spot(0, 0, 0.5 + chance, 0.5, darker(colour, 0.13)));
  scatter(pen, 34, 5, (chance) => {
    pen.spot(0.3, 0.7, 1.4 + chance, 1.1 + chance / 2, darker(colour, 0.22));
    pen.spot(0, 0, 1.3 + chance, 1 + chance / 2, lighter(colour, 0.18));
  });
}

/** @type {Texture} */
function drifts(pen, colour) {
  const hollow = mix(colour, colour === GROUND_COLOURS[Ground.SNOW] ? "#6f9ac8" : "#a8763c", 0.24);
  scatter(pen, 50, 6, (chance) => pen.line(`M-5 0q3-2 6-.5t${3 + chance * 4} 0`, hollow, 0.9));
  scatter(pen, 130, 7, (chance) => pen.spot(0, 0, 0.6, 0.6, chance < 0.5 ? hollow : "#fffdf2"));
}

/** @type {Texture} */
function cobbles(pen, colour) {
  pen.rect(0, 0, SIDE, SIDE, darker(colour, 0.2));
  courses(16, 32 / 3, (x, y, chance) => {
    const stone = new Path2D();
    stone.roundRect(x + 0.6, y + 0.6, 14.8, 9.5, 2.5 + chance * 1.5);
    const tone = mix(colour, pick(["#d9cfb8", "#9d9a9c", "#b8a48a", "#cfc8bc"], chance), 0.4);
    pen.flat(stone, tone);
    pen.line(`M${x + 3.5} ${y + 2}h${4 + chance * 5}`, lighter(tone, 0.25), 0.9);
  });
}

/** @type {Texture} */
function planks(pen, colour) {
  pen.rect(0, 0, SIDE, SIDE, darker(colour, 0.34));
  courses(64, 8, (x, y, chance) => {
    const tone = mix(colour, chance < 0.5 ? "#7c5030" : "#e6bd84", Math.abs(chance - 0.5) * 0.5);
    pen.rect(x + 0.4, y + 0.4, 63.2, 7.3, tone);
    pen.line(`M${x + 8 + chance * 30} ${y + 3 + chance * 2}h14`, darker(tone, 0.12), 0.6);
    for (const nail of [3, 61]) pen.spot(x + nail, y + 4, 0.6, 0.6, darker(tone, 0.4));
  });
}

/** @type {Texture} */
function crops(pen, colour) {
  for (let y = 0; y < SIDE; y += 16) pen.rect(0, y + 10, SIDE, 4, darker(colour, 0.16));
  courses(32 / 3, 16, (x, y, chance) => {
    if (chance < 0.15) return;
    pen.line(
      `M${x} ${y + 9}q-1-4-3-5m3 5v-7m0 7q1-4 3-5`,
      chance < 0.6 ? "#8fc254" : "#d8c45a",
      1.3,
    );
  });
}

/** @type {Texture} */
function swell(pen, colour) {
  scatter(pen, 46, 8, (chance) => {
    pen.line(`M-8 0q4 3 8 0t${5 + chance * 4} 0`, mix(colour, "#1d4f96", 0.2), 1.6);
  });
}

/** @type {Texture} */
function lava(pen) {
  scatter(pen, 90, 9, (chance) =>
    pen.glow(0, 0, 12 + chance * 8, chance < 0.5 ? "#ffb02e" : "#a8201a", "88"),
  );
  scatter(pen, 70, 10, (chance) => pen.line(`M-9 0q4-4 8-1t${5 + chance * 5}-1`, "#ffdc6acc", 1.3));
}

/** @type {Record<number, Texture | undefined>} */
const TEXTURES = {
  [Ground.GRASS]: grass,
  [Ground.FOREST]: grass,
  [Ground.SAND]: drifts,
  [Ground.SNOW]: drifts,
  [Ground.DIRT]: earth,
  [Ground.ROAD]: earth,
  [Ground.CAVE]: earth,
  [Ground.PAVING]: cobbles,
  [Ground.BOARDS]: planks,
  [Ground.BRIDGE]: planks,
  [Ground.FIELD]: crops,
  [Ground.WATER]: swell,
  [Ground.SHALLOWS]: swell,
  [Ground.LAVA]: lava,
};

/**
 * @param {number} ground
 * @param {number} size of a tile, in pixels
 */
export function paintPattern(ground, size) {
  const context = newCanvas(PATTERN_TILES * size, PATTERN_TILES * size);
  context.scale(size / UNITS, size / UNITS);
  const [pen, colour] = [new Pen(context), GROUND_COLOURS[ground]];
  pen.rect(0, 0, SIDE, SIDE, colour);
  TEXTURES[ground]?.(pen, colour);
  return /** @type {CanvasPattern} */ (context.createPattern(context.canvas, "repeat"));
}

/** @type {Texture} */
function patches(pen, colour) {
  scatter(pen, 44, 1, (chance) => {
    const tone = chance < 0.5 ? darker(colour, 0.045) : lighter(colour, 0.05);
    pen.spot(0, 0, 7 + chance * 6, 4 + chance * 2, tone);
    pen.spot(6, 3, 6, 3.5, tone);
  });
}

/**
 * Paints at random places, and again across the edges, so that the pattern has no seam.
 * @type {(pen: Pen, count: number, seed: number, paint: (chance: number) => void) => void}
 */
function scatter(pen, count, seed, paint) {
  /** @param {number} at */
  const copies = (at) => [at - SIDE, at, at + SIDE].filter((to) => to > -20 && to < SIDE + 20);
  for (let index = 0; index < count; index++) {
    for (const x of copies(hash(index, 0, seed) * SIDE)) {
      for (const y of copies(hash(index, 1, seed) * SIDE)) {
        pen.at({ x, y }, () => paint(hash(index, 2, seed)));
      }
    }
  }
}

/**
 * Paints rows, each half a piece along from the last.
 * @type {(w: number, h: number, paint: (x: number, y: number, chance: number) => void) => void}
 */
function courses(w, h, paint) {
  const across = Math.round(SIDE / w);
  for (let row = 0; row < SIDE / h; row++) {
    for (let column = 0; column <= across; column++) {
      paint((column - (row % 2) / 2) * w, row * h, hash(column % across, row, 11));
    }
  }
}
