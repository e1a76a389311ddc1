// The region files of proto/pampa/region.proto.

/** @import {Table} from "./codec.js" */

import { decode, Malformed } from "./codec.js";

/** The flags of a tile. The low four each forbid entering it while heading one way. */
export const Terrain = { WALL: 0x0f, WATER: 0x10, SAFE: 0x20, UNDER_ROOF: 0x80 };

export const Ground = {
  VOID: 0,
  GRASS: 1,
  FOREST: 2,
  SAND: 3,
  DIRT: 4,
  ROAD: 5,
  SNOW: 6,
  CAVE: 7,
  PAVING: 8,
  BOARDS: 9,
  BRIDGE: 10,
  WATER: 11,
  SHALLOWS: 12,
  LAVA: 13,
  FIELD: 14,
};

export const Feature = {
  NONE: 0,
  WALL: 1,
  CLIFF: 2,
  TREE: 3,
  PINE: 4,
  PALM: 5,
  BUSH: 6,
  ROCK: 7,
  FENCE: 8,
  TELEPORT: 9,
  SIGN: 10,
  FURNITURE: 11,
  FLOWERS: 12,
  TORCH: 13,
  GRAVE: 14,
  WELL: 15,
};

export const Level = { BELOW: 0, AMONG: 1, ABOVE: 2, ROOF: 3 };

/**
 * @typedef {{level: number, number: number, transparency: number, graphics: number[]}} Layer
 * @typedef {object} Region
 * @property {number} width
 * @property {number} height
 * @property {Uint8Array} terrain
 * @property {Uint8Array} ground
 * @property {Uint8Array} features
 * @property {Layer[]} layers
 * @property {Map<number, number>} scenery definitions, by the index of their tile
 */

/** @type {Table} */
const LAYER = {
  1: ["level", "uint"],
  2: ["number", "uint"],
  3: ["transparency", "uint"],
  4: ["graphics", "uint", "repeated"],
};

/** @type {Table} */
export const REGION_FILE = {
  1: ["width", "uint"],
  2: ["height", "uint"],
  3: ["terrain", "bytes"],
  4: ["ground", "bytes"],
  5: ["features", "bytes"],
  6: ["triggers", "uint", "repeated"],
  7: ["layers", LAYER, "repeated"],
  8: [
    "scenery",
    { 1: ["index", "uint"], 2: ["definition", "uint"], 3: ["amount", "uint"] },
    "repeated",
  ],
};

/**
 * @param {Uint8Array} bytes
 * @returns {Region}
 */
export function decodeRegion(bytes) {
  const file = decode(REGION_FILE, bytes);
  const tiles = file.width * file.height;
  if (!tiles || [file.terrain, file.ground, file.features].some((list) => list.length !== tiles)) {
    throw new Malformed("a region file without an entry for each tile");
  }
  /** @type {{index: number, definition: number}[]} */
  const scenery = file.scenery;
  return { ...file, scenery: new Map(scenery.map(({ index, definition }) => [index, definition])) };
}
