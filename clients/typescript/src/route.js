/** @import {Point} from "./geometry.js" */
/** @import {Action} from "./messages.js" */

import { across, DIAGONALS } from "./diagonals.js";
import { DIRECTIONS, distance, keyOf, toward } from "./geometry.js";

const SEARCHED_TILES = 12_000;
/** The times of the two kinds of step, as small whole numbers, so that a list can sort by them. */
const [STRAIGHT, DIAGONAL] = [5, 7];

/**
 * The first step of a quickest way to within `reach` straight steps of `goal`. If there is no way,
 * it leads as near as can be.
 * @template {Point} T
 * @param {T} start
 * @param {Point} goal
 * @param {number} reach
 * @param {(from: T, direction: number) => boolean} canStep
 * @param {(from: T, diagonal: number) => boolean} [canStepDiagonally]
 * @returns {Action | undefined} nothing once no step would help
 */
export function firstMove(start, goal, reach, canStep, canStepDiagonally) {
  /** @type {{move: Action, takes: number, next: (from: T) => T, can: (from: T) => boolean}[]} */
  const moves = DIRECTIONS.map((step) => ({
    move: { step },
    takes: STRAIGHT,
    next: (from) => toward(from, step),
    can: (from) => canStep(from, step),
  }));
  if (canStepDiagonally) {
    for (const diagonal of DIAGONALS) {
      moves.push({
        move: { diagonal },
        takes: DIAGONAL,
        next: (from) => across(from, diagonal),
        can: (from) => canStepDiagonally(from, diagonal),
      });
    }
  }

  /** @type {{at: T, first?: Action}[][]} By the time that it takes to get there. */
  const arrivals = [[{ at: start }]];
  const quickest = new Map([[keyOf(start), 0]]);
  let best = arrivals[0][0];
  for (const [time, nodes = []] of arrivals.entries()) {
    for (const node of nodes) {
      if (quickest.get(keyOf(node.at)) !== time) continue;
      if (distance(node.at, goal) < distance(best.at, goal)) best = node;
      if (distance(best.at, goal) <= reach || quickest.size > SEARCHED_TILES) return best.first;
      for (const { move, takes, next, can } of moves) {
        const [at, then] = [next(node.at), time + takes];
        if ((quickest.get(keyOf(at)) ?? Infinity) <= then || !can(node.at)) continue;
        quickest.set(keyOf(at), then);
        arrivals[then] ??= [];
        arrivals[then].push({ at, first: node.first ?? move });
      }
    }
  }
  return best.first;
}
