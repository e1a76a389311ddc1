/** @import {Entity, Update, ViewNotice} from "./messages.js" */
/** @import {Cell, Point} from "./geometry.js" */

import { Emitter } from "./emitter.js";
import { DX, DY, subregionOf } from "./geometry.js";
import { LiveTiles } from "./live-tiles.js";

/** The server broke a promise of the protocol. */
export class Violation extends Error {}

/**
 * @typedef {object} ViewEvents
 * @property {[subregion: Cell]} subregion
 * @property {[instance: number]} instance It differs from that of the last `View`.
 * @property {[entity: Entity]} entered
 * @property {[entity: Entity]} changed
 * @property {[entity: Entity]} moved
 * @property {[id: number, payload: Uint8Array]} event
 * @property {[entity: Entity, cause: "exited" | "out of view" | "reset"]} freed
 */

/**
 * The entities in the nine subregions round the one that the server last named.
 *
 * It is never told where the player stands, so neither a confirmed nor a predicted position can
 * free an entity.
 * @extends {Emitter<ViewEvents>}
 */
export class View extends Emitter {
  /** @type {Map<number, Entity>} */
  entities = new Map();
  /** Those of `entities` that replace a tile of the map. */
  liveTiles = new LiveTiles();
  /** @type {Cell | undefined} */
  subregion;
  /** The copy of the plane that the last `View` named, or 0 for the plane itself. */
  instance = 0;
  /** The player's own entity, which is never among `entities`. */
  own = 0;
  regionSize = [1, 1];

  /**
   * Empties the view for a new login.
   * @param {number} own
   * @param {number[]} regionSize
   */
  begin(own, regionSize) {
    this.clear();
    this.own = own;
    this.regionSize = regionSize;
  }

  clear() {
    for (const entity of this.entities.values()) this.#free(entity, "reset");
    this.subregion = undefined;
  }

  /** @param {Point} point on the view's plane */
  holds({ x, y }) {
    const [width, height] = this.regionSize;
    return (
      this.subregion !== undefined &&
      Math.abs(subregionOf(x, width) - this.subregion.column) <= 1 &&
      Math.abs(subregionOf(y, height) - this.subregion.row) <= 1
    );
  }

  /** @param {Point} point */
  at({ x, y }) {
    return [...this.entities.values()].filter((entity) => entity.x === x && entity.y === y);
  }

  /**
   * What stands or lies on a tile. A live tile does not: it is the tile.
   * @param {Point} point
   */
  occupants(point) {
    return this.at(point).filter((entity) => !entity.liveTile);
  }

  /** @param {ViewNotice} notice */
  handleView({ plane, column, row, reset, instance = 0 }) {
    const otherInstance = instance !== this.instance;
    if (reset || otherInstance || plane !== this.subregion?.plane) this.clear();
    this.subregion = { plane, column, row };
    this.instance = instance;
    this.liveTiles.plane = plane;
    for (const entity of this.entities.values()) {
      if (!this.holds(entity)) this.#free(entity, "out of view");
    }
    this.emit("subregion", this.subregion);
    if (otherInstance) this.emit("instance", instance);
  }

  /**
   * @param {Update} update
   * @throws {Violation}
   */
  handleUpdate({ entered, changed, events, steps, moved, exited }) {
    for (const entity of entered) {
      if (entity.id === this.own || this.entities.has(entity.id)) {
        throw new Violation(`entity ${entity.id} entered twice`);
      }
      if (!this.holds(entity)) throw new Violation(`entity ${entity.id} entered out of view`);
      this.entities.set(entity.id, entity);
      if (entity.liveTile) this.liveTiles.add(entity);
      this.emit("entered", entity);
    }
    for (const change of changed) {
      this.emit("changed", Object.assign(this.#known(change.id), change));
    }
    for (const { entity, payload } of events) {
      if (entity !== this.own) this.#known(entity);
      this.emit("event", entity, payload);
    }
    for (const step of steps) {
      const entity = this.#known(Math.floor(step / 4));
      entity.heading = step % 4;
      entity.x += DX[entity.heading];
      entity.y += DY[entity.heading];
      if (this.holds(entity)) this.emit("moved", entity);
      else this.#free(entity, "out of view");
    }
    for (const move of moved) {
      if (!this.holds(move)) throw new Violation(`entity ${move.id} moved out of view`);
      this.emit("moved", Object.assign(this.#known(move.id), move));
    }
    for (const id of exited) this.#free(this.#known(id), "exited");
  }

  /** @param {number} id */
  #known(id) {
    const entity = this.entities.get(id);
    if (!entity) throw new Violation(`entity ${id} is unknown`);
    return entity;
  }

  /**
   * @param {Entity} entity
   * @param {ViewEvents["freed"][1]} cause
   */
  #free(entity, cause) {
    this.entities.delete(entity.id);
    if (entity.liveTile) this.liveTiles.remove(entity);
    this.emit("freed", entity, cause);
  }
}
