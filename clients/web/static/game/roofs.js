/** @import {World} from "../pampa/world.js" */
/** @import {Tile} from "../pampa/messages.js" */

import { joinsOf, roofSprite } from "../art/buildings.js";
import { hash } from "../art/pen.js";
import { DIRECTIONS, toward } from "../pampa/geometry.js";
import { Feature, Terrain } from "../pampa/region.js";

/** More tiles than this under one roof make a cave or a hall, which is better seen from inside. */
const LARGEST_ROOF = 1200;
const KEPT_TILES = 20_000;
const LIFT_MS = 260;

/**
 * Its tiles, its outermost columns and rows, and how far its roof has lifted, from 0 to 1.
 * @typedef {Record<"size" | "west" | "north" | "east" | "south" | "lift", number>} Building
 */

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
    // A region that has just arrived may hold the rest of a building, and a live tile may change one.
    const revision = this.world.revision + this.world.liveTiles.revision;
    const stale = this.#revision !== revision || this.#buildings.size > KEPT_TILES;
    if (stale) this.#buildings.clear();
    this.#revision = revision;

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
  sprite(tile, { west, north, east, south }) {
    const joins = joinsOf((way) => this.#covers(toward(tile, way)));
    const runs = [tile.y - north, east - tile.x, south - tile.y, tile.x - west];
    return roofSprite(joins, runs, hash(west, north));
  }

  /**
   * Imported maps flag a house's floor, but not all its walls and inner doorways.
   * @param {Tile} tile
   */
  #covers({ plane, x, y }) {
    /** @type {(east: number, south: number) => boolean} */
    const flagged = (east, south) =>
      (this.world.terrain(plane, x + east, y + south) & Terrain.UNDER_ROOF) !== 0;
    /** @param {number} east */
    const wall = (east) => this.world.feature(plane, x + east, y) === Feature.WALL;
    if (wall(0)) return [-1, 0, 1].some((south) => [-1, 0, 1].some((east) => flagged(east, south)));
    return flagged(0, 0) || (flagged(0, -1) && flagged(0, 1) && (wall(-1) || wall(1)));
  }

  /** @param {Tile} start */
  #survey(start) {
    const { x, y } = start;
    const building = { size: 0, west: x, north: y, east: x, south: y, lift: 0 };
    this.#buildings.set(keyOf(start), building);
    const found = [start];
    for (const tile of found) {
      building.west = Math.min(building.west, tile.x);
      building.north = Math.min(building.north, tile.y);
      building.east = Math.max(building.east, tile.x);
      building.south = Math.max(building.south, tile.y);
      for (const way of DIRECTIONS) {
        const next = toward(tile, way);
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
  return building && isHouse(building) ? 1 - building.lift : 0;
}

/** @param {Building | undefined} building */
export function isHouse(building) {
  return building !== undefined && building.size <= LARGEST_ROOF;
}

/** @param {Tile} tile */
const keyOf = ({ plane, x, y }) => `${plane} ${x} ${y}`;
