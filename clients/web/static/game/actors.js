// How entities appear: where they are between tiles, and what they have just said or suffered.

/** @import {Client} from "../pampa/client.js" */
/** @import {Entity} from "../pampa/messages.js" */
/** @import {World} from "../pampa/world.js" */
/** @import {CreatureLook} from "../art/looks.js" */
/** @import {GameEvent, State} from "./rules.js" */

import { creatureLook, itemLook, spellLook } from "../art/looks.js";
import { someone } from "../art/people.js";
import { EAST, WEST } from "../pampa/geometry.js";
import { Kind } from "../pampa/messages.js";
import { Motion } from "../pampa/motion.js";
import { read, SLOTS, spellOf } from "./rules.js";
import { t, textOf } from "./text.js";

/** Creatures walk slower than players. A pace that is not told is learnt from steps, up to this. */
const SLOWEST_STEP_MS = 450;
const HIDDEN_OPACITY = 0.45;
export const FLOAT_MS = 1100;
export const CAST_MS = 650;

/** @typedef {{shape: string, from: Motion, to: Motion, since: number}} Cast */

export class Actor {
  /** @type {State} */
  state = {};
  west = false;
  steppedAt = -Infinity;
  struckAt = -Infinity;
  hurtAt = -Infinity;
  /** @type {{text: string, until: number} | undefined} */
  speech;
  /** @type {CreatureLook | undefined} */
  #look;
  /** The time of its step while the entity has none of its own. */
  #usualMs;

  /**
   * @param {Entity} entity
   * @param {number} stepMs the world's usual time of a step
   */
  constructor(entity, stepMs) {
    this.entity = entity;
    this.#usualMs = entity.kind === Kind.CREATURE ? SLOWEST_STEP_MS : stepMs;
    this.motion = new Motion(entity, this.#usualMs);
    this.refresh();
    this.follow();
  }

  get isBody() {
    return this.entity.kind === Kind.CHARACTER || this.entity.kind === Kind.CREATURE;
  }

  get isDead() {
    return Boolean(this.state.max_hp) && !this.state.hp;
  }

  get opacity() {
    return this.entity.hidden ? HIDDEN_OPACITY : 1;
  }

  /** Takes in the entity's state and pace. */
  refresh() {
    this.state = read(this.entity.state);
    this.motion.stepMs = this.entity.stepMs || this.#usualMs;
    this.#look = undefined;
  }

  /** @param {number} gapMs between its last two steps */
  learnPace(gapMs) {
    if (this.entity.stepMs) return;
    this.#usualMs = (this.#usualMs + Math.min(SLOWEST_STEP_MS, gapMs)) / 2;
    this.motion.stepMs = this.#usualMs;
  }

  /** Takes in the entity's tile and heading. */
  follow() {
    const { heading } = this.entity;
    if (heading === EAST || heading === WEST) this.west = heading === WEST;
    this.motion.follow(this.entity);
  }

  /** @param {World} world */
  look({ definitions }) {
    if (this.#look) return this.#look;
    const { id, kind, definition } = this.entity;
    if (kind === Kind.CREATURE) {
      const look = creatureLook(definition, definitions.creatures[definition]);
      this.#look = look.shape === "villager" ? { ...look, person: someone(id % 24) } : look;
    } else {
      const person = someone(
        [...this.entity.name].reduce((sum, letter) => (sum * 31 + letter.charCodeAt(0)) | 0, 0),
      );
      for (const slot of SLOTS) {
        const worn = this.state[slot];
        if (worn) person[slot] = itemLook(worn, definitions.objects[worn]);
      }
      this.#look = { shape: "player", person, scale: 1 };
    }
    return this.#look;
  }
}

export class Actors {
  /** @type {Map<number, Actor>} The view's entities but for live tiles, and the player's own. */
  all = new Map();
  /** @type {Actor | undefined} */
  own;
  /** The plane that they are on. */
  plane = 0;
  /** @type {{text: string, colour: string, over: Actor, since: number, lane: number}[]} Numbers that rise. */
  floats = [];
  /** @type {Cast[]} */
  casts = [];
  #client;
  /** The instance has changed since the last frame. Its position may come before or after. */
  #arriving = false;

  /** @param {Client} client */
  constructor(client) {
    this.#client = client;
    const { view } = client;
    view.on("entered", (entity) => {
      if (!entity.liveTile) this.all.set(entity.id, new Actor(entity, this.#stepMs));
    });
    view.on("freed", ({ id }) => this.all.delete(id));
    view.on("changed", ({ id }) => this.all.get(id)?.refresh());
    view.on("moved", ({ id }) => this.#moved(id));
    view.on("event", (id, payload) => this.#show(id, read(payload)));
    view.on("instance", () => {
      this.#arriving = true;
      this.own?.motion.jump(this.own.entity);
    });
    client.on("pose", (pose, corrected, pushed) => this.#place(pose, corrected, pushed));
    client.on("details", ({ state, stepMs, hidden }) => {
      if (this.own) Object.assign(this.own.entity, { state, stepMs, hidden });
      this.own?.refresh();
    });
    client.on("world", () => {
      for (const actor of this.all.values()) actor.refresh();
    });
    client.on("status", (status) => {
      if (status !== "out") return;
      this.all.clear();
      this.own = undefined;
    });
  }

  /** @type {(ms: number, now: number) => void} */
  advance(ms, now) {
    this.#arriving = false;
    for (const { motion } of this.all.values()) motion.advance(ms);
    this.floats = this.floats.filter(({ since }) => now - since < FLOAT_MS);
    this.casts = this.casts.filter(({ since }) => now - since < CAST_MS);
  }

  get #stepMs() {
    return this.#client.welcome?.stepMs ?? SLOWEST_STEP_MS;
  }

  /** @type {(pose: import("../pampa/prediction.js").Pose, corrected: boolean, pushed: boolean) => void} */
  #place({ plane, x, y, heading }, corrected, pushed) {
    const { entity: id = 0, name = "" } = this.#client.player ?? {};
    if (!this.own) {
      const fixed = { kind: Kind.CHARACTER, definition: 0, amount: 0, solid: true, expiresMs: 0 };
      const untilDetails = { state: new Uint8Array(), stepMs: 0, hidden: false };
      const entity = { ...fixed, ...untilDetails, id, name, x, y, heading };
      this.own = new Actor(entity, this.#stepMs);
      this.all.set(id, this.own);
    }
    Object.assign(this.own.entity, { x, y, heading });
    if (plane !== this.plane || this.#arriving) this.own.motion.jump({ x, y });
    else if (corrected) this.own.motion.correct({ x, y }, pushed);
    this.plane = plane;
    this.own.follow();
  }

  /** @param {number} id */
  #moved(id) {
    const [actor, now] = [this.all.get(id), performance.now()];
    if (!actor) return;
    if (actor.entity.kind === Kind.CREATURE) {
      actor.learnPace(Math.max(this.#stepMs, now - actor.steppedAt));
    }
    actor.steppedAt = now;
    actor.follow();
  }

  /** @type {(id: number, event: GameEvent) => void} */
  #show(id, { type, text, damage, amount, level, spell = 0, target = id }) {
    const [actor, now] = [this.all.get(id), performance.now()];
    if (!actor) return;
    /** @type {(text: string, colour: string) => void} */
    const float = (text, colour) => {
      const fresh = this.floats.filter(({ over, since }) => over === actor && now - since < 600);
      const lane = [0, 1, -1].find((free) => fresh.every((it) => it.lane !== free)) ?? 0;
      if (!document.hidden) this.floats.push({ text, colour, over: actor, since: now, lane });
    };
    if (type === "said" || type === "spoke") {
      const words = textOf(text);
      actor.speech = { text: words, until: now + 3500 + 50 * words.length };
    }
    if (type === "cast" && !document.hidden) {
      const [shape, to] = [spellLook(spellOf(this.#client, spell)), this.all.get(target) ?? actor];
      this.casts.push({ shape, from: actor.motion, to: to.motion, since: now });
    }
    // The player's own blow was shown when the key was pressed.
    if (type === "swung" && actor !== this.own) actor.struckAt = now;
    if (type === "healed") float(`+${amount}`, "#8cf08c");
    if (type === "levelled") float(t("level", { level }), "#ffd95a");
    if (type === "hurt") {
      actor.hurtAt = now;
      float(`-${damage}`, actor === this.own ? "#ff6a5a" : "#fff0b0");
    }
  }
}
