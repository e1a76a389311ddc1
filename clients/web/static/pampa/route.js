/** @import {Point} from "./geometry.js" */

import { DIRECTIONS, distance, toward } from "./geometry.js";

const SEARCHED_TILES = 12_000;

/**
 * The first step of a shortest way to within `reach` steps of `goal`. If there is no way, it leads
 * as near as can be.
 * @template {Point} T
 * @param {T} start
 * @param {Point} goal
 * @param {number} reach
 * @param {(from: T, direction: number) => boolean} canStep
 * @returns {number | undefined} nothing once no step would help
 */
export function firstStep(start, goal, reach, canStep) {
  /** @param {Point} point */
  const keyOf = ({ x, y }) => y * 2 ** 24 + x;
  /** @type {{at: T, first?: number}[]} */
  const queue = [{ at: start }];
  const seen = new Set([keyOf(start)]);
  let best = queue[0];
  for (const node of queue) {
    if (distance(node.at, goal) < distance(best.at, goal)) best = node;
    if (distance(best.at, goal) <= reach || seen.size > SEARCHED_TILES) break;
    for (const direction of DIRECTIONS) {
      const at = toward(node.at, direction);
      if (seen.has(keyOf(at)) || !canStep(node.at, direction)) continue;
      seen.add(keyOf(at));
      queue.push({ at, first: node.first ?? direction });
    }
  }
  return best.first;
}
