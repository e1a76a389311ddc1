/** @import {Action} from "./messages.js" */

import { DIAGONAL_TIME } from "./diagonals.js";

/** A step that is later than this is not made up for. */
const LATEST_MS = 100;

/** Spaces a player's steps as the server does. The caller gives the time. */
export class StepTimer {
  #dueAt = -Infinity;
  #askedAt = -Infinity;
  #stepMs = 0;

  /**
   * @param {number} now
   * @param {number} stepMs if it has changed, the rest of the present step takes the new pace
   */
  isDue(now, stepMs) {
    // From the last frame on, as a `Motion` does, or the picture would halt before the next step.
    const rest = this.#dueAt - this.#askedAt;
    if (stepMs !== this.#stepMs && rest > 0) {
      this.#dueAt = this.#askedAt + (rest * stepMs) / this.#stepMs;
    }
    this.#askedAt = now;
    this.#stepMs = stepMs;
    return now >= this.#dueAt;
  }

  /** @type {(now: number, step: Action) => void} */
  stepped(now, { diagonal }) {
    // Counted from when it was due, or frames that come late would slow the walk.
    const start = now - this.#dueAt < LATEST_MS ? this.#dueAt : now;
    this.#dueAt = start + this.#stepMs * (diagonal === undefined ? 1 : DIAGONAL_TIME);
  }

  /** A step was due, and none was taken. The next walk does not make up for it. */
  rest() {
    this.#dueAt = -Infinity;
  }
}
