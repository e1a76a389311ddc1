/** @import {Point} from "./geometry.js" */

import { distance, isPush, LONGEST_PUSH, span } from "./geometry.js";

/** A change of more tiles than this, unless it is a push, is a teleport and is not glided. */
const LONGEST_GLIDE = 4;
/** Steps that a body may trail by before it hurries. */
const SLACK = 1.25;
/** Steps that it may trail by at all, as in a tab that is not being drawn. */
const LONGEST_TRAIL = 8;
/** A slide takes the first, and the second for each tile. */
const [SLIDE_MS, SLIDE_TILE_MS] = [100, 25];
/** Nor does it outlast this many steps, or a fast walker's next steps would pile up behind it. */
const SLIDE_STEPS = 4;

/** Turns jumps from tile to tile, however unevenly they arrive, into steady movement. */
export class Motion {
  /** Tiles walked so far, which drives a walk cycle. */
  travelled = 0;
  /** @type {(Point & {slideMs?: number})[]} `slideMs` is a tile's time, where it does not walk. */
  #path = [];

  /**
   * @param {Point} start
   * @param {number} stepMs the time that one tile takes. It may be changed at any moment
   */
  constructor({ x, y }, stepMs) {
    this.x = x;
    this.y = y;
    this.stepMs = stepMs;
  }

  get moving() {
    return this.#path.length > 0;
  }

  /** Whether it moves without walking, as when it is pushed. */
  get sliding() {
    return this.#path[0]?.slideMs !== undefined;
  }

  /** @param {Point} tile */
  jump({ x, y }) {
    this.x = x;
    this.y = y;
    this.#path = [];
  }

  /** @param {Point} tile where the body now is, in truth or by prediction */
  follow({ x, y }) {
    const [end, tile] = [this.#end, { x, y }];
    const gap = distance(end, tile);
    if (this.#path.length >= LONGEST_TRAIL) this.jump(tile);
    else if (span(end, tile) >= 2 && isPush(end, tile)) this.#slide([...this.#path, tile]);
    else if (gap > LONGEST_GLIDE) this.jump(tile);
    else if (gap > 0) this.#path.push(tile);
  }

  /**
   * @param {Point} tile where the body should have been: it heads there at once
   * @param {boolean} [pushed] it slides there, however its unanswered steps bend the line
   */
  correct({ x, y }, pushed = false) {
    const slides = pushed || (this.sliding && span(this.#end, { x, y }) <= LONGEST_PUSH);
    this.#path = [];
    if (slides && distance(this, { x, y }) > 0) this.#slide([{ x, y }]);
    else this.follow({ x, y });
  }

  /** @param {number} ms */
  advance(ms) {
    const behind = this.#path.reduce(
      (sum, tile, index) => sum + (tile.slideMs ? 0 : span(this.#path[index - 1] ?? this, tile)),
      0,
    );
    const walkMs = this.stepMs / Math.max(1, behind / SLACK);
    for (let left = ms; left > 0 && this.moving; ) {
      const next = this.#path[0];
      const [gap, tileMs] = [length(this, next), next.slideMs ?? walkMs];
      const reach = left / tileMs;
      if (!this.sliding) this.travelled += Math.min(gap, reach);
      if (gap <= reach) {
        [this.x, this.y] = [next.x, next.y];
        this.#path.shift();
      } else {
        this.x += ((next.x - this.x) * reach) / gap;
        this.y += ((next.y - this.y) * reach) / gap;
      }
      left -= gap * tileMs;
    }
  }

  /** @returns {Point} */
  get #end() {
    return this.#path.at(-1) ?? this;
  }

  /** @param {Point[]} path with the steps still to be shown, which must not hold a push up */
  #slide(path) {
    const tiles = path.reduce((sum, tile, index) => sum + length(path[index - 1] ?? this, tile), 0);
    const ms = Math.min(
      SLIDE_MS + SLIDE_TILE_MS * tiles,
      this.stepMs * Math.min(tiles, SLIDE_STEPS),
    );
    this.#path = path.map(({ x, y }) => ({ x, y, slideMs: ms / tiles }));
  }
}

/** @type {(a: Point, b: Point) => number} As the crow flies, so a diagonal takes its longer time. */
function length(a, b) {
  return Math.hypot(a.x - b.x, a.y - b.y);
}
