// What joins up with its neighbours: walls, cliffs, fences, doors and roofs.
// `joins` has a bit for each direction in which the same thing continues.

/** @import {Pen} from "./pen.js" */
/** @import {Sprite} from "./sprites.js" */

import { darker, hash, lighter, mix } from "./pen.js";
import { FOOT } from "./sprites.js";

const [N, E, S, W] = [1, 2, 4, 8];
/** How far walls rise, in units. */
const WALL = 18;
const EAVES = 27;
const TIMBER = "#6b472c";
const ROOFS = ["#c2583f", "#b8683a", "#54789e", "#c9a04e", "#a04a48", "#5c8a72"];

/**
 * A sprite drawn from its tile's top left corner.
 * @type {(key: string, paint: (pen: Pen) => void) => Sprite}
 */
function block(key, paint) {
  return {
    key,
    bounds: [-21, -FOOT - EAVES - 4, 42, 74],
    paint: (pen) => pen.at({ x: -16, y: -FOOT }, () => paint(pen)),
  };
}

/**
 * Outlines a block's top, from `top` down one tile, on the sides where it does not continue.
 * @type {(joins: number, top: number, inset?: number) => string}
 */
function rim(joins, top, inset = 0.5) {
  const [near, far] = [inset, 32 - inset];
  const sides = [
    `M0 ${top + near}h32`,
    `M${far} ${top}v32`,
    `M0 ${top + far}h32`,
    `M${near} ${top}v32`,
  ];
  return sides.filter((_, side) => !(joins & (1 << side))).join("");
}

/** @type {(pen: Pen, top: number, height: number, colour: string, seed: number) => void} */
function masonry(pen, top, height, colour, seed) {
  pen.rect(0, top, 32, height, darker(colour, 0.35));
  for (let row = 0; row < height / 6; row++) {
    for (let x = row % 2 ? -8 : 0; x < 32; x += 16) {
      const [from, to] = [Math.max(0, x + 0.5), Math.min(32, x + 15.5)];
      const tone = darker(colour, x % 16 ? 0.08 : hash(x, row, seed) * 0.16);
      pen.rect(from, top + row * 6 + 0.5, to - from, 5.1, tone);
    }
  }
}

/**
 * @param {number} joins
 * @param {"house" | "stone" | "crypt"} style
 * @param {number} variant from 0 to 2
 */
export function wallSprite(joins, style, variant) {
  return block(`wall ${joins} ${style} ${variant}`, (pen) => {
    const stone = { house: "#8a6240", stone: "#bdb8b4", crypt: "#8a8298" }[style];
    const rise = style === "house" ? EAVES - 3 : WALL;
    pen.context.lineCap = "butt";
    pen.rect(0, -rise, 32, 32.5, stone);
    if (style !== "house") {
      pen.line(
        `M0 ${16 - rise}h32M${10 + variant * 5} ${-rise}v16M${20 - variant * 4} ${16 - rise}v16`,
        darker(stone, 0.1),
        0.8,
      );
    }
    pen.line(rim(joins, -rise, 2), lighter(stone, 0.22), 2.5);
    pen.line(rim(joins, -rise), darker(stone, 0.65), 1.1);
    if (joins & S) return;
    pen.rect(0, 32, 32, 5, "#14102030");
    if (style === "house") plaster(pen, 32 - rise, variant === 1);
    else masonry(pen, 32 - rise, rise, darker(stone, 0.2), variant);
    const ends = `${joins & W ? "" : `M.5 32v${-rise}`}${joins & E ? "" : `M31.5 32v${-rise}`}`;
    pen.line(`M0 31.5h32${ends}`, darker(stone, 0.65), 1.1);
  });
}

/** @type {(pen: Pen, top: number, window: boolean) => void} */
function plaster(pen, top, window) {
  pen.rect(0, top, 32, 32 - top, "#f0e2c2");
  pen.rect(0, top, 32, 4, "#14102030");
  masonry(pen, 26, 6, "#a3a1a8", 0);
  pen.line(`M.8 ${top}V26M31.2 ${top}V26M0 25.5h32`, TIMBER, 1.7);
  if (!window) return;
  pen.box(10, top + 3, 12, 10, "#8fcbe6");
  pen.line(`M16 ${top + 3}v10M10 ${top + 8}h12`, TIMBER, 1.1);
  pen.box(8.5, top + 13, 15, 2.5, TIMBER);
  for (const x of [11, 14.5, 18, 21])
    pen.spot(x, top + 12.5, 1.4, 1.2, x % 1 ? "#f6d04d" : "#e5585c");
}

/**
 * @param {number} joins
 * @param {string} colour of the rock
 * @param {number} variant from 0 to 2
 */
export function cliffSprite(joins, colour, variant) {
  return block(`cliff ${joins} ${colour} ${variant}`, (pen) => {
    /** @param {number} sides */
    const round = (sides) => (joins & sides ? 0 : 11);
    const corners = [round(N | W), round(N | E), round(S | E), round(S | W)];
    const [top, face] = [new Path2D(), new Path2D()];
    top.roundRect(0, -WALL, 32, joins & S ? 32.5 : 32, corners);
    face.roundRect(0, 0, 32, 32, [0, 0, corners[2], corners[3]]);
    if (!(joins & S)) {
      pen.at({ y: 4 }, () => pen.flat(face, "#14102030"));
      pen.flat(face, darker(colour, 0.42));
      pen.context.save();
      pen.context.clip(face);
      for (let x = 0; x < 32; x += 8) {
        const drop = 24 + hash(x, variant) * 7;
        pen.flat(
          `M${x + 0.5} 4h7l-.5 ${drop - 7}-3 3-3.5-2z`,
          darker(colour, 0.16 + hash(x, variant, 1) * 0.16),
        );
      }
      pen.rect(0, 28, 32, 4, "#14102033");
      pen.context.restore();
    }
    pen.flat(top, colour);
    const [x, y] = [6 + variant * 7, -10 + ((variant * 9) % 16)];
    pen.flat(`M${x} ${y}l5-3 6 2-2 4-7 1z`, lighter(colour, 0.07));
    pen.line(
      `M${x} ${y}l2 4 7-1M${26 - variant * 9} ${6 - variant * 7}l3 2h3`,
      darker(colour, 0.16),
      0.9,
    );

    // Only the open sides are outlined: the others are pushed out of the clip.
    const out = [N, E, S, W].map((side) => (joins & side ? 8 : 0));
    const edge = new Path2D();
    edge.roundRect(-out[3], -WALL - out[0], 32 + out[1] + out[3], 32 + out[0] + out[2], corners);
    pen.context.clip(top);
    pen.line(edge, lighter(colour, 0.18), 6);
    pen.line(edge, darker(colour, 0.55), 1.8);
  });
}

/** @param {number} joins */
export function fenceSprite(joins) {
  return block(`fence ${joins}`, (pen) => {
    const wood = "#b98a56";
    pen.spot(16, 25, 6, 2.4, "#14102038");
    if (joins & N) pen.box(14.5, -10, 3, 22, darker(wood, 0.1));
    for (const y of [11, 18]) {
      if (joins & W) pen.box(-2, y, 18, 2.6, wood, 0);
      if (joins & E) pen.box(16, y, 18, 2.6, wood, 0);
    }
    pen.solid("M13.5 25V8l2.5-3 2.5 3v17z", wood);
  });
}

/**
 * One leaf of a door.
 * @param {boolean} open
 * @param {boolean} hingedEast
 */
export function doorSprite(open, hingedEast) {
  return block(`door ${open} ${hingedEast}`, (pen) => {
    pen.at({ x: hingedEast ? 32 : 0, mirror: hingedEast }, () => {
      const wood = "#a66a38";
      if (open) {
        pen.solid("M1 31V6l6-7v25z", wood);
        return;
      }
      pen.box(0.8, 4, 30.6, 27.5, wood);
      pen.line("M8.5 5v26M16 5v26M23.5 5v26", darker(wood, 0.3), 0.8);
      pen.line("M2 11h14M2 25h14", "#4a4048", 2);
      pen.oval(27, 19, 1.7, 1.7, "#f1c94c");
    });
  });
}

/**
 * @param {number} joins
 * @param {number} slope negative north of the ridge, 0 on it, 1 just south of it, 2 further south
 * @param {number} seed between 0 and 1, the building's own
 * @param {boolean} chimney
 */
export function roofSprite(joins, slope, seed, chimney) {
  const tiles = ROOFS[Math.floor(seed * ROOFS.length)];
  return block(`roof ${joins} ${slope} ${tiles} ${chimney}`, (pen) => {
    const [left, right] = [joins & W ? 0 : -3, joins & E ? 32 : 35];
    const ridge = [-EAVES + 16, -EAVES][slope] ?? (slope < 0 ? 99 : -99);
    const area = new Path2D(`M${left} ${-EAVES}H${right}v${joins & S ? 33 : 35}H${left}z`);
    if (!(joins & S)) pen.rect(0, 35 - EAVES, 32, 3, "#14102040");
    pen.context.clip(area);
    for (let y = 32 - EAVES; y >= -EAVES - 8; y -= 8) {
      const colour = y + 4 < ridge ? lighter(tiles, 0.14) : darker(tiles, 0.06);
      pen.rect(-4, y, 40, 8, darker(colour, 0.3));
      for (let x = (y + EAVES) % 16 ? -4 : -8; x < 36; x += 8) {
        const tone = mix(colour, hash(x & 31, y & 31) < 0.5 ? "#ffe2b0" : "#3a2030", 0.05);
        pen.flat(`M${x + 0.3} ${y}h7.4v4.5q0 3.2-3.7 3.2t-3.7-3.2z`, tone);
      }
    }
    pen.context.lineCap = "butt";
    pen.limb(`M-4 ${ridge + 2}h40`, lighter(tiles, 0.3), 3);
    const sides = [`M-3 ${1.5 - EAVES}h38`, "M33.5-32v48", `M-3 ${33.5 - EAVES}h38`, "M-1.5-32v48"];
    pen.limb(sides.filter((_, side) => !(joins & (1 << side))).join(""), TIMBER, 1.8);
    if (!chimney) return;
    pen.box(9, -20, 14, 21, "#a89c98");
    pen.box(7.5, -24, 17, 9, "#c4bab2");
    pen.rect(11, -22, 10, 4, "#33283a");
  });
}
