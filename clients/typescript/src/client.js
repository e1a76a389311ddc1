/** @import {Account, Action, Characters, Command, Details, Failure, LoggedIn, Login} from "./messages.js" */
/** @import {Position, ServerMessage, Tile, Welcome} from "./messages.js" */
/** @import {Pose} from "./prediction.js" */

import { Connection } from "./connection.js";
import { across, cutsNoCorner } from "./diagonals.js";
import { Emitter } from "./emitter.js";
import { toward } from "./geometry.js";
import { Kind } from "./messages.js";
import { Prediction } from "./prediction.js";
import { Terrain } from "./region.js";
import { View } from "./view.js";
import { World } from "./world.js";

const RETRY_MS = 1000;

/**
 * `queued` is the login queue, `waiting` is for a shard, and `lost` lasts until a resume succeeds.
 * @typedef {"out" | "connecting" | "queued" | "playing" | "waiting" | "lost"} Status
 *
 * @typedef {object} ClientEvents
 * @property {[status: Status, failure?: Failure]} status
 * @property {[world: World]} world The static world has been fetched, or replaced.
 * @property {[player: LoggedIn]} login
 * @property {[characters: Characters]} characters The answer to `listCharacters`. The status is `out`.
 * @property {[pose: Pose, corrected: boolean, pushed: boolean]} pose
 * @property {[details: Details]} details
 * @property {[payload: Uint8Array]} event For this player alone, or for everyone.
 * @property {[command: Command, refusal: string | undefined]} answer
 */

/**
 * A player's side of any Pampa game: the connection, the view, the prediction and the static world.
 * It knows nothing of a game's rules, and draws nothing.
 * @extends {Emitter<ClientEvents>}
 */
export class Client extends Emitter {
  /** @type {Status} */
  status = "out";
  /** In the login queue, from 1. */
  place = 0;
  view = new View();
  prediction = this.#newPrediction();
  /** @type {World | undefined} */
  world;
  /** @type {Welcome | undefined} */
  welcome;
  /** @type {LoggedIn | undefined} */
  player;
  /** @type {Details | undefined} */
  details;
  /** Whether prediction takes water to be passable. The game's rules decide, so its screens set it. */
  sails = false;
  #base;
  #loading = false;
  #retriesWorld = false;

  /**
   * @param {string | URL} base where the gateway's `ws` and `world/` are, such as `location.href`
   * @param {(url: string) => WebSocket} [open] in place of the global `WebSocket`
   */
  constructor(base, open = (url) => new WebSocket(url)) {
    super();
    this.#base = base;
    const url = new URL("ws", base).href.replace(/^http/, "ws");
    this.connection = new Connection(
      () => open(url),
      (message) => this.#handle(message),
    );
    for (const change of /** @type {const} */ (["pose", "world"])) {
      this.on(change, () => this.pose && this.world?.prefetch(this.pose));
    }
    this.connection.on("lost", (failure) => this.#setStatus("lost", failure));
    this.connection.on("characters", (characters) => this.emit("characters", characters));
    this.connection.on("ended", (failure) => {
      this.#retriesWorld = false;
      this.view.clear();
      this.prediction = this.#newPrediction();
      this.player = undefined;
      this.details = undefined;
      this.#setStatus("out", failure);
    });
  }

  /** Where the character stands, by prediction. */
  get pose() {
    return this.prediction.pose;
  }

  /** The time of the character's straight step. It is 0 before the first `Welcome`. */
  get stepMs() {
    return this.details?.stepMs || (this.welcome?.stepMs ?? 0);
  }

  /** Fetches the static world until it is the server's, or until a login ends. A login calls this. */
  async loadWorld() {
    this.#retriesWorld = true;
    if (this.#loading) return;
    this.#loading = true;
    const isStale = () =>
      this.welcome && this.welcome.worldVersion !== this.world?.manifest.version;
    for (let tries = 0; !this.world || isStale(); tries++) {
      if (tries > 0) await new Promise((resolve) => setTimeout(resolve, RETRY_MS));
      if (!this.#retriesWorld) break;
      try {
        const world = await World.load(new URL("world/", this.#base), this.world);
        if (world.manifest.version === this.world?.manifest.version) continue;
        // Play goes on in the old world until the new one can be walked and drawn.
        if (this.world && this.pose) await world.preload(this.pose);
        world.liveTiles = this.view.liveTiles;
        this.world = world;
        this.emit("world", world);
      } catch (error) {
        console.warn(`the world's files: ${error}`);
      }
    }
    this.#loading = false;
  }

  /** @param {Login} login */
  logIn(login) {
    this.connection.start(login);
    this.#setStatus("connecting");
  }

  /**
   * Asks for the `characters` event, whose token serves for the choice that follows.
   * @param {Account} account
   */
  listCharacters(account) {
    this.logIn({ choose: account });
  }

  /** @type {(account: Account, name: string) => void} */
  playCharacter(account, name) {
    this.logIn({ choose: { ...account, play: name } });
  }

  /** @type {(account: Account, name: string) => void} Makes a character, and plays it. */
  createCharacter(account, name) {
    this.logIn({ choose: { ...account, create: name } });
  }

  /** @param {{keepToken?: boolean}} [options] */
  logOut({ keepToken = false } = {}) {
    this.connection.stop(!keepToken);
  }

  /**
   * Sends a command and predicts its outcome. A `StepTimer` tells when a step is due.
   * @param {Action} action
   * @returns {Command | undefined} nothing if it cannot be sent now
   */
  act(action) {
    const room = this.prediction.pending.length < (this.welcome?.maxPending ?? 0);
    const command = room && this.status === "playing" ? this.prediction.add(action) : undefined;
    if (command && this.pose) {
      this.connection.send({ command });
      this.emit("pose", this.pose, false, false);
    }
    return command;
  }

  /**
   * Whether the terrain allows a step, whoever may stand there.
   * @param {Tile} from
   * @param {number} direction
   */
  isPassable(from, direction) {
    const { plane, x, y } = toward(from, direction);
    const terrain = this.world?.terrain(plane, x, y) ?? Terrain.WALL;
    return !(terrain & (1 << direction)) && (this.sails || !(terrain & Terrain.WATER));
  }

  /**
   * @param {Tile} from
   * @param {number} direction
   */
  canStep(from, direction) {
    const occupied = this.view.occupants(toward(from, direction)).some((entity) => entity.solid);
    return !occupied && this.isPassable(from, direction);
  }

  /**
   * A character or creature blocks only on the far tile. A fixture blocks on a corner too.
   * @param {Tile} from
   * @param {number} diagonal
   */
  canStepDiagonally(from, diagonal) {
    /** @param {Tile} tile */
    const solids = (tile) => this.view.occupants(tile).filter((entity) => entity.solid);
    if (!this.details?.diagonals || solids(across(from, diagonal)).length > 0) return false;
    return cutsNoCorner(
      from,
      diagonal,
      (tile, direction) =>
        this.isPassable(tile, direction) &&
        solids(toward(tile, direction)).every(({ kind }) => kind !== Kind.FIXTURE),
    );
  }

  /** @param {ServerMessage} message */
  #handle({ update, position, view, details, event, welcome, worldChanged, loggedIn, waiting }) {
    if (update) this.view.handleUpdate(update);
    if (position) this.#handlePosition(position);
    if (event) this.emit("event", event);
    if (view) {
      const first = !this.view.subregion;
      this.view.handleView(view);
      if (first) this.#setStatus("playing");
    }
    if (details) {
      this.details = details;
      this.emit("details", details);
    }
    if (welcome) {
      this.welcome = welcome;
      this.loadWorld();
    }
    if (worldChanged && this.welcome) {
      this.welcome.worldVersion = worldChanged;
      this.loadWorld();
    }
    if (loggedIn && this.welcome) {
      if (loggedIn.entity !== this.player?.entity) this.details = undefined;
      this.player = loggedIn;
      this.prediction = this.#newPrediction();
      this.view.begin(loggedIn.entity, [this.welcome.regionWidth, this.welcome.regionHeight]);
      this.emit("login", loggedIn);
      if (this.status === "queued") this.#setStatus("connecting");
    }
    if (waiting) {
      this.place = waiting.place;
      if (waiting.waiting) this.#setStatus(waiting.place > 0 ? "queued" : "waiting");
      else this.#setStatus(this.view.subregion ? "playing" : "connecting");
    }
  }

  /** @param {Position} position */
  #handlePosition(position) {
    const { confirmed, corrections } = this.prediction;
    const answers = this.prediction.handlePosition(position);
    const corrected = !confirmed || this.prediction.corrections > corrections;
    if (this.pose) this.emit("pose", this.pose, corrected, this.prediction.pushed);
    for (const { command, refusal } of answers) this.emit("answer", command, refusal);
  }

  /**
   * @param {Status} status
   * @param {Failure} [failure]
   */
  #setStatus(status, failure) {
    this.status = status;
    this.emit("status", status, failure);
  }

  #newPrediction() {
    return new Prediction(
      (from, direction) => this.canStep(from, direction),
      (from, diagonal) => this.canStepDiagonally(from, diagonal),
    );
  }
}
