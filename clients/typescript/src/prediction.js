/** @import {Action, Command, Position, Tile} from "./messages.js" */

import { across, headingOf } from "./diagonals.js";
import { isPush, span, toward } from "./geometry.js";
import { Violation } from "./view.js";

/** @typedef {Tile & {heading: number}} Pose */

/** Where the player's character will stand once the unanswered commands have run. One per login. */
export class Prediction {
  /** @type {Pose | undefined} The server's last word. */
  confirmed;
  /** @type {{command: Command, after: Pose}[]} */
  pending = [];
  /** How often the server has put the character elsewhere than predicted. */
  corrections = 0;
  /** Whether the last position looks like a push. A short teleport in a line looks the same. */
  pushed = false;
  #sent = 0;
  #canStep;
  #canStepDiagonally;

  /**
   * Both are the client's best guess.
   * @param {(from: Tile, direction: number) => boolean} canStep
   * @param {(from: Tile, diagonal: number) => boolean} [canStepDiagonally]
   */
  constructor(canStep, canStepDiagonally = () => false) {
    this.#canStep = canStep;
    this.#canStepDiagonally = canStepDiagonally;
  }

  /** @returns {Pose | undefined} */
  get pose() {
    return this.pending.at(-1)?.after ?? this.confirmed;
  }

  /**
   * Numbers a command, and takes it as done.
   * @param {Action} action
   * @returns {Command | undefined} nothing before the first position
   */
  add(action) {
    if (!this.pose) return undefined;
    const command = { ...action, number: ++this.#sent };
    this.pending.push({ command, after: this.#after(this.pose, command) });
    return command;
  }

  /**
   * @param {Position} position
   * @returns {{command: Command, refusal: string | undefined}[]} the newly answered commands
   * @throws {Violation}
   */
  handlePosition({ answered, tile = { plane: 0, x: 0, y: 0 }, heading, refused }) {
    if (answered > this.#sent) throw new Violation(`command ${answered} was never sent`);
    const done = this.pending.filter(({ command }) => command.number <= answered);
    const [expected, predicted] = [done.at(-1)?.after ?? this.confirmed, this.pose];
    const trail = this.confirmed ? [this.confirmed, ...done.map(({ after }) => after)] : [];
    this.pushed = showsPush(trail, tile, refused.length > 0);
    this.pending = this.pending.slice(done.length);
    this.confirmed = { ...tile, heading };

    // While the guesses hold they are not made again: someone may since have stepped onto a tile
    // that the player had already left.
    if (!sameTile(expected, tile) || expected?.heading !== heading) {
      let pose = this.confirmed;
      for (const entry of this.pending) {
        pose = this.#after(pose, entry.command);
        entry.after = pose;
      }
      if (predicted && !sameTile(predicted, pose)) this.corrections++;
    }
    return done.map(({ command }) => ({
      command,
      refusal: refused.find(({ number }) => number === command.number)?.reason,
    }));
  }

  /**
   * @param {Pose} pose
   * @param {Action} action
   * @returns {Pose}
   */
  #after(pose, { step, diagonal, turn }) {
    if (diagonal !== undefined) {
      const tile = this.#canStepDiagonally(pose, diagonal) ? across(pose, diagonal) : pose;
      return { ...tile, heading: headingOf(diagonal) };
    }
    const moves = step !== undefined && this.#canStep(pose, step);
    return { ...(moves ? toward(pose, step) : pose), heading: step ?? turn ?? pose.heading };
  }
}

/**
 * @param {Tile[]} trail the last confirmed tile, and those predicted for the commands now answered
 * @param {Tile} tile where the server has the character
 * @param {boolean} refused whether it refused any of those commands
 */
function showsPush(trail, tile, refused) {
  const expected = trail.at(-1);
  if (expected?.plane !== tile.plane) return false;
  // One tile is also the difference that a wrong guess about one step makes.
  if (!refused) return isPush(expected, tile) && (trail.length === 1 || span(expected, tile) > 1);
  return trail.every((each) => span(each, tile) > 1) && trail.some((each) => isPush(each, tile));
}

/**
 * @param {Tile | undefined} a
 * @param {Tile} b
 */
function sameTile(a, b) {
  return a?.plane === b.plane && a.x === b.x && a.y === b.y;
}
