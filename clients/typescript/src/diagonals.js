// Diagonal steps. They have numbers of their own, which are not those of the directions.

/** @import {Point} from "./geometry.js" */

import { EAST, NORTH, SOUTH, toward, WEST } from "./geometry.js";

export const [NORTH_EAST, SOUTH_EAST, SOUTH_WEST, NORTH_WEST] = [0, 1, 2, 3];
export const DIAGONALS = [NORTH_EAST, SOUTH_EAST, SOUTH_WEST, NORTH_WEST];
/** The time of a diagonal step, in straight steps. */
export const DIAGONAL_TIME = 1.41;

/** The two directions of each. The first is the one that the walker faces. */
const LEGS = [
  [EAST, NORTH],
  [EAST, SOUTH],
  [WEST, SOUTH],
  [WEST, NORTH],
];

/** @param {number} diagonal */
export function headingOf(diagonal) {
  return LEGS[diagonal][0];
}

/** @type {(a: number, b: number) => number | undefined} Nothing unless they are at right angles. */
export function diagonalBetween(a, b) {
  return DIAGONALS.find((each) => a !== b && LEGS[each].includes(a) && LEGS[each].includes(b));
}

/**
 * @template {Point} T
 * @param {T} from
 * @param {number} diagonal
 * @returns {T}
 */
export function across(from, diagonal) {
  const [a, b] = LEGS[diagonal];
  return toward(toward(from, a), b);
}

/**
 * The server's corner rule: both ways round must be open.
 * @template {Point} T
 * @param {T} from
 * @param {number} diagonal
 * @param {(from: T, direction: number) => boolean} isOpen
 */
export function cutsNoCorner(from, diagonal, isOpen) {
  const [a, b] = LEGS[diagonal];
  return (
    isOpen(from, a) && isOpen(from, b) && isOpen(toward(from, a), b) && isOpen(toward(from, b), a)
  );
}
