/** @import {World} from "../pampa/world.js" */
/** @import {Tile} from "../pampa/messages.js" */

import { roofSprite } from "../art/buildings.js";
import { hash } from "../art/pen.js";
import { DIRECTIONS, DX, DY, toward } from "../pampa/geometry.js";
import { Terrain } from "../pampa/region.js";

/** More tiles than this under one roof make a cave or a hall, which is better seen from inside. */
const LARGEST_ROOF = 1200;
const KEPT_TILES = 20_000;
const LIFT_MS = 260;

/** @typedef {{size: number, corner: Tile, lift: number}} Building `lift` goes from 0 to 1 */

/** Joins the tiles under a roof into buildings, and lifts the roof of the one the player is in. */
export class Roofs {
  /** @type {Map<string, Building>} */
  #buildings = new Map();
  /** @type {Set<Building>} */
  #lifted = new Set();
  #revision = -1;

  /** @param {World} world */
  constructor(world) {
    this.world = world;
  }

  /** @type {(player: Tile | undefined, ms: number) => void} */
  advance(player, ms) {
    // A region that has just arrived may hold the rest of a building.
    const stale = this.#revision !== this.world.revision || this.#buildings.size > KEPT_TILES;
    if (stale) this.#buildings.clear();
    this.#revision = this.world.revision;

    const entered = player && this.at(player);
    if (entered) this.#lifted.add(entered);
    for (const building of this.#lifted) {
      const change = stale ? 1 : ms / LIFT_MS;
      building.lift = Math.min(1, building.lift + (building === entered ? change : -change));
      if (building.lift > 0) continue;
      building.lift = 0;
      this.#lifted.delete(building);
    }
  }

  /** @param {Tile} tile */
  at(tile) {
    if (!this.#covers(tile)) return undefined;
    return this.#buildings.get(keyOf(tile)) ?? this.#survey(tile);
  }

  /** @type {(tile: Tile, building: Building) => import("../art/sprites.js").Sprite} */
  sprite(tile, { corner }) {
    const joins = DIRECTIONS.reduce(
      (bits, way) => bits | (Number(this.#covers(toward(tile, way))) << way),
      0,
    );
    const [above, below] = [-1, 1].map((south) => {
      let run = 0;
      while (this.#covers({ ...tile, y: tile.y + south * (run + 1) })) run++;
      return run;
    });
    const chimney = tile.x === corner.x + 1 && tile.y === corner.y + 1;
    return roofSprite(
      joins,
      Math.max(-1, Math.min(2, above - below)),
      hash(corner.x, corner.y),
      chimney,
    );
  }

  /** @param {Tile} tile */
  #covers({ plane, x, y }) {
    return (this.world.terrain(plane, x, y) & Terrain.UNDER_ROOF) !== 0;
  }

  /** @param {Tile} start */
  #survey(start) {
    const building = { size: 0, corner: start, lift: 0 };
    this.#buildings.set(keyOf(start), building);
    const found = [start];
    for (const tile of found) {
      const { corner } = building;
      if (tile.y < corner.y || (tile.y === corner.y && tile.x < corner.x)) building.corner = tile;
      for (const way of DIRECTIONS) {
        const next = { plane: tile.plane, x: tile.x + DX[way], y: tile.y + DY[way] };
        if (!this.#covers(next) || this.#buildings.has(keyOf(next))) continue;
        this.#buildings.set(keyOf(next), building);
        found.push(next);
      }
    }
    building.size = found.length;
    return building;
  }
}

/**
 * How much of a building's roof shows, from 0 to 1.
 * @param {Building | undefined} building
 */
export function coverOf(building) {
  return building && building.size <= LARGEST_ROOF ? 1 - building.lift : 0;
}

/** @param {Tile} tile */
const keyOf = ({ plane, x, y }) => `${plane} ${x} ${y}`;
