// Which step comes next: for the directions that are held, or for a place to go to.

/** @import {Client} from "../pampa/client.js" */
/** @import {Point} from "../pampa/geometry.js" */
/** @import {Action, Tile} from "../pampa/messages.js" */

import { across, cutsNoCorner, diagonalBetween } from "../pampa/diagonals.js";
import { DIRECTIONS, distance, keyOf, toward } from "../pampa/geometry.js";
import { Kind } from "../pampa/messages.js";
import { Feature } from "../pampa/region.js";
import { firstMove } from "../pampa/route.js";

/**
 * Two directions at right angles make a diagonal. If that is blocked, it slides along a free one.
 * @param {Client} client
 * @param {Tile} from
 * @param {number[]} directions the one that counts most comes last
 * @returns {Action | undefined}
 */
export function moveFor(client, from, directions) {
  const step = directions.at(-1);
  if (step === undefined) return undefined;
  const other = directions.findLast((each) => diagonalBetween(step, each) !== undefined) ?? step;
  const diagonal = diagonalBetween(step, other);
  if (diagonal === undefined || !client.details?.diagonals) return { step };
  if (client.canStepDiagonally(from, diagonal)) return { diagonal };
  return { step: [step, other].find((each) => client.canStep(from, each)) ?? step };
}

/**
 * The route goes through closed doors, and round bodies and teleports.
 * @param {Client} client
 * @param {Tile} from
 * @param {Point} goal
 * @param {boolean} beside whether to stop next to it
 * @returns {Action | undefined} nothing once no step would help
 */
export function moveToward(client, from, goal, beside) {
  const solids = [...client.view.entities.values()].filter((each) => each.solid && !each.liveTile);
  const doors = new Set(solids.filter(({ kind }) => kind === Kind.FIXTURE).map(keyOf));
  const bodies = new Set(solids.filter(({ kind }) => kind !== Kind.FIXTURE).map(keyOf));

  /** @type {(tile: Tile, way: number) => boolean} */
  const isOpen = (tile, way) => {
    const to = toward(tile, way);
    const strays =
      client.world?.feature(to.plane, to.x, to.y) === Feature.TELEPORT && distance(to, goal) > 0;
    return client.isPassable(tile, way) && !strays;
  };
  /** @type {(tile: Tile, way: number) => boolean} */
  const canStep = (tile, way) => isOpen(tile, way) && !bodies.has(keyOf(toward(tile, way)));
  /** @type {(tile: Tile, diagonal: number) => boolean} */
  const canStepDiagonally = (tile, diagonal) =>
    !bodies.has(keyOf(across(tile, diagonal))) &&
    cutsNoCorner(
      tile,
      diagonal,
      (at, way) => isOpen(at, way) && !doors.has(keyOf(toward(at, way))),
    );

  // Without this, a click on a tree would search the whole land for a way into it.
  const enterable = DIRECTIONS.some((way) =>
    client.isPassable(toward({ ...from, x: goal.x, y: goal.y }, (way + 2) % 4), way),
  );
  const reach = beside || !enterable ? 1 : 0;
  const diagonals = client.details?.diagonals ? canStepDiagonally : undefined;
  return firstMove(from, goal, reach, canStep, diagonals);
}
