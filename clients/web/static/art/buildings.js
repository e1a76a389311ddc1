// What joins up with its neighbours: walls, cliffs, fences, doors and roofs.
// `joins` has a bit for each direction in which the same thing continues.

/** @import {Pen} from "./pen.js" */
/** @import {Sprite} from "./sprites.js" */

import { DIRECTIONS } from "../pampa/geometry.js";
import { darker, hash, lighter, mix, pick } from "./pen.js";
import { FOOT } from "./sprites.js";

const [N, E, S, W] = [1, 2, 4, 8];
/** How far walls rise, in units. */
const WALL = 18;
const EAVES = 38;
const TIMBER = "#6b472c";
const ROOFS = ["#c2583f", "#b8683a", "#54789e", "#c9a04e", "#a04a48", "#5c8a72"];

/** @param {(direction: number) => boolean} continues */
export function joinsOf(continues) {
  return DIRECTIONS.reduce((joins, way) => joins | (Number(continues(way)) << way), 0);
}

/**
 * A sprite drawn from its tile's top left corner.
 * @type {(key: string, paint: (pen: Pen) => void) => Sprite}
 */
function block(key, paint) {
  return {
    key,
    bounds: [-21, -FOOT - EAVES - 4, 42, EAVES + 46],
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
 * @param {boolean} roofed whether a roof is on it. Without one it is low, so as to hide little
 */
export function wallSprite(joins, style, variant, roofed) {
  return block(`wall ${joins} ${style} ${variant} ${roofed}`, (pen) => {
    const stone = { house: "#74502f", stone: "#bdb8b4", crypt: "#8a8298" }[style];
    const rise = roofed ? EAVES - 2 : WALL;
    pen.context.lineCap = "butt";
    pen.rect(0, -rise, 32, 32.5, stone);
    if (style === "house") {
      const grain = [8, 16, 24].map((at) =>
        joins & (E | W) ? `M0 ${at - rise}h32` : `M${at} ${-rise}v32`,
      );
      pen.line(grain.join(""), darker(stone, 0.2), 0.8);
    } else {
      pen.line(
        `M0 ${16 - rise}h32M${10 + variant * 5} ${-rise}v16M${20 - variant * 4} ${16 - rise}v16`,
        darker(stone, 0.1),
        0.8,
      );
    }
    pen.line(rim(joins, -rise, 2), lighter(stone, 0.22), 2.5);
    pen.line(rim(joins, -rise), darker(stone, 0.65), 1.1);
    if (style === "stone") battlements(pen, joins, -rise, stone);
    if (joins & S) return;
    pen.rect(0, 32, 32, 5, "#14102030");
    if (style === "house") plaster(pen, 32 - rise, roofed && variant === 1);
    else masonry(pen, 32 - rise, rise, darker(stone, 0.2), variant);
    const ends = `${joins & W ? "" : `M.5 32v${-rise}`}${joins & E ? "" : `M31.5 32v${-rise}`}`;
    pen.line(`M0 31.5h32${ends}`, darker(stone, 0.65), 1.1);
  });
}

/** @type {(pen: Pen, joins: number, top: number, stone: string) => void} */
function battlements(pen, joins, top, stone) {
  const corners = [
    [1, 0, N | W],
    [22, 0, N | E],
    [1, 22, S | W],
    [22, 22, S | E],
  ];
  for (const [x, y, sides] of corners) {
    if ((joins & sides) === sides) continue;
    pen.box(x, top + y - 3, 9, 12, darker(stone, 0.15));
    pen.rect(x, top + y - 3, 9, 7, lighter(stone, 0.3));
  }
}

/** @type {(pen: Pen, top: number, window: boolean) => void} */
function plaster(pen, top, window) {
  pen.rect(0, top, 32, 32 - top, "#f0e2c2");
  pen.rect(0, top, 32, 4, "#14102030");
  masonry(pen, 26, 6, "#a3a1a8", 0);
  pen.line(`M.8 ${top}V26M31.2 ${top}V26M0 25.5h32`, TIMBER, 1.7);
  if (!window) return;
  pen.box(9, 5, 14, 14, "#8fcbe6");
  pen.line("M16 5v14M9 11h14", TIMBER, 1.1);
  pen.box(7.5, 19, 17, 3, TIMBER);
  for (const x of [10, 14, 18, 22])
    pen.spot(x, 18.5, 1.6, 1.3, x % 8 === 2 ? "#f6d04d" : "#e5585c");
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
 * @param {boolean} roofed whether a roof is on its house
 */
export function doorSprite(open, hingedEast, roofed) {
  return block(`door ${open} ${hingedEast} ${roofed}`, (pen) => {
    const [wood, height] = ["#a66a38", roofed ? EAVES - 3 : WALL + 4];
    if (open && roofed) pen.rect(0, 32 - height, 32, height - 3, "#1e1420aa");
    pen.at({ x: hingedEast ? 32 : 0, y: 31.5, mirror: hingedEast }, () => {
      if (open) {
        pen.solid(`M1 0v${-height}l6-4v${height}z`, wood);
        return;
      }
      pen.box(0.8, -height, 30.6, height, wood);
      pen.line(
        [8.5, 16, 23.5].map((x) => `M${x} -1v${2 - height}`).join(""),
        darker(wood, 0.3),
        0.8,
      );
      pen.line(`M2 -6h14M2 ${7 - height}h14`, "#4a4048", 2);
      pen.oval(27, -height / 2, 1.7, 1.7, "#f1c94c");
    });
  });
}

/**
 * One tile of a hipped roof.
 * @param {number} joins
 * @param {number[]} runs the tiles from here to the building's furthest edge, in each direction
 * @param {number} seed between 0 and 1, the building's own
 */
export function roofSprite(joins, runs, seed) {
  const tiles = pick(ROOFS, seed);
  return block(`roof ${joins} ${runs} ${tiles}`, (pen) => {
    const [north, east, south, west] = runs;
    // The whole roof's edges, from this tile's corner.
    const [left, right] = [-32 * west - 3, 32 * east + 35];
    const [top, bottom] = [-32 * north - EAVES, 32 * south + 35 - EAVES];
    const [x, width] = [joins & W ? 0 : -3, 32 + (joins & W ? 0 : 3) + (joins & E ? 0 : 3)];
    if (!(joins & S)) pen.rect(0, 35 - EAVES, 32, 4, "#14102044");
    pen.context.clip(new Path2D(`M${x} ${-EAVES}h${width}v${joins & S ? 33 : 35}h${-width}z`));
    shingles(pen, tiles);

    const hip = Math.min((bottom - top) * 0.36, (right - left) / 2);
    const ridge = top + (bottom - top) * 0.42;
    const [from, to] = [`${left + hip} ${ridge}`, `${right - hip} ${ridge}`];
    const westFace = `M${left} ${top}L${from}L${left} ${bottom}`;
    const eastFace = `M${right} ${top}L${to}L${right} ${bottom}`;
    pen.flat(`M${left} ${top}L${from}L${to}L${right} ${top}`, "#fff0c81c");
    pen.flat(westFace, "#fff0c83c");
    pen.flat(eastFace, "#241a2b50");
    pen.limb(`${westFace}${eastFace}M${from}L${to}`, lighter(tiles, 0.25), 2.6);
    const eaves = ["M-3 1.5h38", "M33.5-2v40", "M-3 33.5h38", "M-1.5-2v40"];
    pen.at({ y: -EAVES }, () => {
      pen.limb(eaves.filter((_, side) => !(joins & (1 << side))).join(""), TIMBER, 1.8);
      if (north !== 3 || west !== 3 || joins !== (N | E | S | W)) return;
      pen.rect(12, 12, 16, 18, "#241a2b40");
      pen.box(9, 8, 14, 20, "#a89c98");
      pen.box(7.5, 3, 17, 9, "#c4bab2");
      pen.rect(11, 5, 10, 4, "#33283a");
    });
  });
}

/** @type {(pen: Pen, colour: string) => void} */
function shingles(pen, colour) {
  pen.rect(-4, -EAVES, 40, 40, darker(colour, 0.3));
  for (let y = 0; y <= 32; y += 8) {
    for (let x = y % 16 ? -4 : -8; x < 36; x += 8) {
      const tone = mix(colour, hash(x & 31, y & 31) < 0.5 ? "#ffe2b0" : "#3a2030", 0.05);
      pen.flat(`M${x + 0.3} ${y - EAVES}h7.4v4.5q0 3.2-3.7 3.2t-3.7-3.2z`, tone);
    }
  }
}
