// Directions, and how tiles make up subregions.

/**
 * @typedef {{x: number, y: number}} Point
 * @typedef {{plane: number, column: number, row: number}} Cell
 */

export const [NORTH, EAST, SOUTH, WEST] = [0, 1, 2, 3];
export const DIRECTIONS = [NORTH, EAST, SOUTH, WEST];
export const DX = [0, 1, 0, -1];
export const DY = [-1, 0, 1, 0];
/** Subregions along one side of a region. */
export const CUTS = 4;
/** In tiles. */
export const LONGEST_PUSH = 16;

/**
 * @template {Point} T
 * @param {T} from
 * @param {number} direction
 * @returns {T}
 */
export function toward(from, direction) {
  return { ...from, x: from.x + DX[direction], y: from.y + DY[direction] };
}

/**
 * In steps, over open ground.
 * @param {Point} a
 * @param {Point} b
 */
export function distance(a, b) {
  return Math.abs(a.x - b.x) + Math.abs(a.y - b.y);
}

/** @type {(point: Point) => number} One number for each tile of a plane. */
export function keyOf({ x, y }) {
  return y * 2 ** 24 + x;
}

/**
 * In steps, where they may be diagonal.
 * @param {Point} a
 * @param {Point} b
 */
export function span(a, b) {
  return Math.max(Math.abs(a.x - b.x), Math.abs(a.y - b.y));
}

/**
 * Whether one push could take a body from `a` to `b`: along a row, a column or a diagonal.
 * @param {Point} a
 * @param {Point} b
 */
export function isPush(a, b) {
  const [across, along] = [Math.abs(a.x - b.x), Math.abs(a.y - b.y)];
  const inLine = across === 0 || along === 0 || across === along;
  return inLine && span(a, b) > 0 && span(a, b) <= LONGEST_PUSH;
}

/**
 * The direction that points most nearly at `to`.
 * @param {Point} from
 * @param {Point} to
 */
export function directionTo(from, to) {
  const [east, south] = [to.x - from.x, to.y - from.y];
  if (Math.abs(east) > Math.abs(south)) return east > 0 ? EAST : WEST;
  return south < 0 ? NORTH : SOUTH;
}

/**
 * The column or row of subregions that holds a coordinate.
 * @param {number} at
 * @param {number} side the region's width or height
 */
export function subregionOf(at, side) {
  return Math.floor((CUTS * at) / side);
}

/**
 * The first coordinate of a column or row of subregions.
 * @param {number} index
 * @param {number} side
 */
export function subregionStart(index, side) {
  return Math.ceil((index * side) / CUTS);
}
