/** @import {Entity, LiveTile, Tile} from "./messages.js" */

import { keyOf } from "./geometry.js";

/** The live tiles of a view, by tile. */
export class LiveTiles {
  /** Rises at every change, so that what was drawn before it can be checked. */
  revision = 0;
  plane = 0;
  /** @type {Map<number, Entity[]>} The newest last. It can enter before the one that it replaces exits. */
  #tiles = new Map();

  /** @type {(plane: number, x: number, y: number) => LiveTile | undefined} */
  at(plane, x, y) {
    if (this.#tiles.size === 0 || plane !== this.plane) return undefined;
    return this.#tiles.get(keyOf({ x, y }))?.at(-1)?.liveTile;
  }

  /** @returns {Tile[]} where they are */
  places() {
    return [...this.#tiles.values()].map(([{ x, y }]) => ({ plane: this.plane, x, y }));
  }

  /** @param {Entity} entity */
  add(entity) {
    const key = keyOf(entity);
    this.#tiles.set(key, [...(this.#tiles.get(key) ?? []), entity]);
    this.revision++;
  }

  /** @param {Entity} entity */
  remove(entity) {
    const key = keyOf(entity);
    const rest = this.#tiles.get(key)?.filter((each) => each !== entity) ?? [];
    if (rest.length > 0) this.#tiles.set(key, rest);
    else this.#tiles.delete(key);
    this.revision++;
  }
}
