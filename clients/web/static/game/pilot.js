/** @import {Client} from "../pampa/client.js" */
/** @import {Point} from "../pampa/geometry.js" */
/** @import {Action, Entity} from "../pampa/messages.js" */
/** @import {Pose} from "../pampa/prediction.js" */
/** @import {Actors} from "./actors.js" */

import { directionTo, distance, toward } from "../pampa/geometry.js";
import { Kind } from "../pampa/messages.js";
import { StepTimer } from "../pampa/step-timer.js";
import { interaction, isFriendly, isHostile, TALK_STEPS } from "./nearby.js";
import { ATTACK_MS, read, send } from "./rules.js";
import { moveFor, moveToward } from "./steering.js";

/** Steps that prediction may run ahead of the server. */
const FURTHEST_AHEAD = 10;
/** Added to the rules' time between blows, as two commands may arrive closer than they left. */
const JITTER_MS = 40;
const DOOR_RETRY_MS = 700;
/** The refusals after which trying the same again is pointless. */
const FINAL = ["safe_zone", "not_attackable", "locked", "dead", "hidden"];

/** Turns what the player wants into commands, at the pace that the server allows. */
export class Pilot {
  /** @type {number[]} The directions being held, the latest last. */
  held = [];
  attacking = false;
  /** @type {Point | Entity | undefined} A tile to walk to, or an entity to fight, talk to, take or open. */
  goal;
  #client;
  #actors;
  /** @type {number[]} A press that may have ended before its step was due. */
  #tapped = [];
  #timer = new StepTimer();
  #attackAt = 0;
  #doorAt = 0;

  /**
   * @param {Client} client
   * @param {Actors} actors
   */
  constructor(client, actors) {
    this.#client = client;
    this.#actors = actors;
    client.view.on("freed", (entity) => this.#giveUp(entity === this.goal));
    client.view.on("instance", () => this.#giveUp(true));
    client.on("login", () => this.#giveUp(true));
    client.on("answer", (_, refusal) => this.#giveUp(FINAL.includes(refusal ?? "")));
    let last = client.pose;
    client.on("pose", (pose, _, pushed) => {
      const teleported =
        last && (last.plane !== pose.plane || distance(last, pose) > FURTHEST_AHEAD);
      this.#giveUp(Boolean(teleported) && !pushed);
      last = pose;
    });
  }

  get isIdle() {
    return this.#tapped.length === 0 && this.held.length === 0 && !this.goal;
  }

  /** @param {number[]} directions for one step, even if they are no longer held by then */
  press(...directions) {
    this.#tapped = directions;
    this.goal = undefined;
  }

  /** @param {number} direction */
  turn(direction) {
    if (this.#client.pose?.heading !== direction) this.#client.act({ turn: direction });
  }

  /**
   * Heads for a tile, or for what is on it. Players are only walked up to: a blow takes a key.
   * @param {Point} tile
   */
  choose(tile) {
    const here = this.#client.view
      .occupants(tile)
      .filter(({ id }) => !this.#actors.all.get(id)?.isDead);
    here.sort((a, b) => a.kind - b.kind);
    this.goal = here.find((entity) => entity.kind !== Kind.FIXTURE || entity.solid) ?? tile;
  }

  attack(now = performance.now()) {
    const { pose, view } = this.#client;
    if (!pose || now < this.#attackAt) return;
    const foes = [...view.entities.values()].filter(
      (entity) => distance(entity, pose) === 1 && this.#isPrey(entity),
    );
    const facing = view
      .occupants(toward(pose, pose.heading))
      .some((entity) => read(entity.state).hp);
    if (!facing && foes.length > 0) this.turn(directionTo(pose, foes[0]));
    if (!send(this.#client, { type: "attack" })) return;
    this.#attackAt = now + ATTACK_MS + JITTER_MS;
    if (this.#actors.own) this.#actors.own.struckAt = now;
  }

  interact() {
    send(this.#client, interaction(this.#client));
  }

  /** Stops a walk to a foe, as one who casts would rather keep away. A fight goes on. */
  standOff() {
    const [{ goal }, { pose }] = [this, this.#client];
    if (goal && pose && "id" in goal) this.#giveUp(distance(pose, goal) > 1);
  }

  /** @param {number} now */
  advance(now) {
    const client = this.#client;
    if (!client.stepMs || client.status !== "playing" || this.#actors.own?.isDead) {
      this.#tapped = [];
      return;
    }
    if (this.attacking) this.attack(now);
    // A fast walker can be due more than one step in a frame.
    while (this.#timer.isDue(now, client.stepMs)) {
      if (client.prediction.pending.length >= FURTHEST_AHEAD) return;
      const move = this.#move(now);
      if (!move) {
        this.#timer.rest();
        return;
      }
      this.#timer.stepped(now, move);
    }
  }

  /** @type {(now: number) => Action | undefined} The step that was sent. */
  #move(now) {
    const client = this.#client;
    const { pose } = client;
    if (!pose) return undefined;
    const move = moveFor(client, pose, [...this.held, ...this.#tapped]) ?? this.#pursue(pose, now);
    this.#tapped = [];
    if (!move) return undefined;
    const sent = move.step === undefined ? client.act(move) : this.#step(pose, move.step, now);
    return sent ? move : undefined;
  }

  /** @type {(pose: Pose, direction: number, now: number) => boolean} Whether a step was sent. */
  #step(pose, direction, now) {
    const client = this.#client;
    const blocker = client.view.occupants(toward(pose, direction)).find((entity) => entity.solid);
    if (!blocker) {
      // A step at what looks like a wall is still tried: it may be the way into a dungeon.
      const worthTrying =
        client.isPassable(pose, direction) || client.prediction.pending.length === 0;
      if (worthTrying) return client.act({ step: direction }) !== undefined;
    }
    this.turn(direction);
    if (blocker?.kind === Kind.FIXTURE && now >= this.#doorAt) {
      this.#doorAt = now + DOOR_RETRY_MS;
      send(client, { type: "door", open: true });
    }
    if (blocker && isHostile(client, blocker)) this.attack(now);
    return false;
  }

  /** @type {(pose: Pose, now: number) => Action | undefined} The next step towards the goal. */
  #pursue(pose, now) {
    const { goal } = this;
    if (!goal) return undefined;
    const entity = "id" in goal ? goal : undefined;
    const talks = entity && isFriendly(this.#client, entity);
    // One step to spare, as the other may be walking away.
    if (entity && distance(pose, entity) <= (talks ? TALK_STEPS - 1 : 1)) {
      this.#arrive(pose, entity, now);
      return undefined;
    }
    const move = moveToward(this.#client, pose, goal, entity !== undefined);
    // A counter may be in the way.
    if (talks && !move) this.#arrive(pose, entity, now);
    this.#giveUp(move === undefined);
    return move;
  }

  /** @type {(pose: Pose, entity: Entity, now: number) => void} */
  #arrive(pose, entity, now) {
    if (distance(pose, entity) > 0) this.turn(directionTo(pose, entity));
    if (this.#isPrey(entity)) {
      this.attack(now);
      return;
    }
    if (isFriendly(this.#client, entity)) send(this.#client, { type: "talk", target: entity.id });
    if (entity.kind === Kind.ITEM) send(this.#client, { type: "pick_up", item: entity.id });
    if (entity.kind === Kind.FIXTURE) send(this.#client, { type: "door", open: true });
    this.goal = undefined;
  }

  /** @param {Entity} entity */
  #isPrey(entity) {
    if (entity.kind !== Kind.CREATURE || isFriendly(this.#client, entity)) return false;
    return Boolean(this.#actors.all.get(entity.id)?.state.hp);
  }

  /** @param {boolean} when */
  #giveUp(when) {
    if (when) this.goal = undefined;
  }
}
