/** @import {Action, Command, Position, Tile} from "./messages.js" */

import { toward } from "./geometry.js";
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
  #sent = 0;
  #canStep;

  /** @param {(from: Tile, direction: number) => boolean} canStep the client's best guess */
  constructor(canStep) {
    this.#canStep = canStep;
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
  #after(pose, { step, turn }) {
    const moves = step !== undefined && this.#canStep(pose, step);
    return { ...(moves ? toward(pose, step) : pose), heading: step ?? turn ?? pose.heading };
  }
}

/**
 * @param {Tile | undefined} a
 * @param {Tile} b
 */
function sameTile(a, b) {
  return a?.plane === b.plane && a.x === b.x && a.y === b.y;
}
