/** @import {Point} from "./geometry.js" */

import { distance } from "./geometry.js";

/** A change of more tiles than this is a teleport, and is not glided. */
const LONGEST_GLIDE = 4;
/** Tiles that a body may trail by before it hurries. */
const SLACK = 1.25;
/** Tiles that it may trail by at all, as in a tab that is not being drawn. */
const LONGEST_TRAIL = 8;

/** Turns jumps from tile to tile, however unevenly they arrive, into steady movement. */
export class Motion {
  /** Tiles covered so far, which drives a walk cycle. */
  travelled = 0;
  /** @type {Point[]} */
  #path = [];

  /**
   * @param {Point} start
   * @param {number} stepMs the time that one tile takes
   */
  constructor({ x, y }, stepMs) {
    this.x = x;
    this.y = y;
    this.stepMs = stepMs;
  }

  get moving() {
    return this.#path.length > 0;
  }

  /** @param {Point} tile */
  jump({ x, y }) {
    this.x = x;
    this.y = y;
    this.#path = [];
  }

  /** @param {Point} tile where the body now is, in truth or by prediction */
  follow({ x, y }) {
    const tile = { x, y };
    const gap = distance(this.#path.at(-1) ?? this, tile);
    if (gap > LONGEST_GLIDE || this.#path.length >= LONGEST_TRAIL) this.jump(tile);
    else if (gap > 0) this.#path.push(tile);
  }

  /** @param {Point} tile where the body should have been: it heads there at once */
  correct(tile) {
    this.#path = [];
    this.follow(tile);
  }

  /** @param {number} ms */
  advance(ms) {
    const behind = this.#path.reduce(
      (sum, tile, index) => sum + distance(this.#path[index - 1] ?? this, tile),
      0,
    );
    let reach = (ms / this.stepMs) * Math.max(1, behind / SLACK);
    while (reach > 0 && this.moving) {
      const next = this.#path[0];
      const gap = distance(this, next);
      this.travelled += Math.min(gap, reach);
      if (gap <= reach) {
        Object.assign(this, this.#path.shift());
      } else {
        this.x += ((next.x - this.x) * reach) / gap;
        this.y += ((next.y - this.y) * reach) / gap;
      }
      reach -= gap;
    }
  }
}
