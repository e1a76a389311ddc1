// What is written over the scene: names, health bars, speech and numbers.

/** @import {World} from "../pampa/world.js" */
/** @import {Point} from "../pampa/geometry.js" */
/** @import {Actor, Actors} from "./actors.js" */
/** @import {Affairs} from "./affairs.js" */
/** @import {Camera} from "./camera.js" */

import { heightOf } from "../art/figures.js";
import { Pen, UNITS } from "../art/pen.js";
import { FOOT } from "../art/sprites.js";
import { distance } from "../pampa/geometry.js";
import { Kind } from "../pampa/messages.js";
import { FLOAT_MS } from "./actors.js";
import { numberOf } from "./rules.js";
import { nameOf, stackName } from "./text.js";

/** Tiles from the player within which creatures and items show their names. */
const NAMED = { [Kind.CREATURE]: 6, [Kind.ITEM]: 1 };
const BUBBLE_LINES = 5;
export const QUEST_COLOUR = "#ffd95a";
/** Tiles from a quest's place within which no arrow points to it. */
const ARRIVED = 5;

/** @type {(context: CanvasRenderingContext2D, size: number) => void} */
export function setFont(context, size) {
  context.font = `600 ${Math.round(size)}px system-ui, sans-serif`;
  context.textAlign = "center";
  context.textBaseline = "middle";
  context.lineJoin = "round";
  context.lineWidth = size / 4;
}

/** @type {(context: CanvasRenderingContext2D, text: string, x: number, y: number, colour: string) => void} */
export function write(context, text, x, y, colour) {
  context.strokeStyle = "#191622dd";
  context.strokeText(text, Math.round(x), Math.round(y));
  context.fillStyle = colour;
  context.fillText(text, Math.round(x), Math.round(y));
}

/** The labels of one frame. */
export class Labels {
  /** @type {Record<"left" | "top" | "width" | "height", number>[]} Each goes above those in its way. */
  #bubbles = [];
  /** @type {Record<"x" | "y" | "width", number>[]} A name that would cover one of these is left out. */
  #names = [];

  /**
   * @param {CanvasRenderingContext2D} context
   * @param {Camera} camera
   * @param {World} world
   */
  constructor(context, camera, world) {
    this.context = context;
    this.camera = camera;
    this.world = world;
    this.em = Math.max(camera.size * 0.23, 9 * devicePixelRatio);
  }

  /** @type {(seen: Actor[], actors: Actors, affairs: Affairs, now: number) => void} */
  draw(seen, { own, floats }, affairs, now) {
    const { context, camera } = this;
    const shown = seen.filter((actor) => camera.shows(actor.motion, 0));
    setFont(context, this.em);
    /** @param {Actor} actor */
    const markOf = ({ entity }) =>
      entity.kind === Kind.CREATURE && affairs.markOf(entity.definition);
    /** @param {Actor} actor */
    const rank = (actor) => (markOf(actor) ? -2 : actor === own ? -1 : actor.entity.kind);
    for (const actor of shown.toSorted((a, b) => rank(a) - rank(b))) {
      context.globalAlpha = actor.opacity;
      const mark = markOf(actor);
      const near = own && distance(own.entity, actor.entity) <= NAMED[actor.entity.kind];
      if (near || mark || actor.entity.kind === Kind.CHARACTER) this.#name(actor, actor === own);
      if (actor.isBody && !actor.isDead) this.#health(actor);
    }
    context.globalAlpha = 1;
    for (const actor of shown) {
      const mark = markOf(actor);
      if (mark) this.#badge(actor, mark, now);
    }
    setFont(context, this.em * 1.6);
    for (const { text, colour, over, since, lane } of floats) {
      const age = Math.max(0, now - since) / FLOAT_MS;
      const { x, y } = this.#head(over);
      context.globalAlpha = Math.max(0, Math.min(1, 3 - 3 * age));
      write(
        context,
        text,
        x + lane * this.em * 2.6,
        y - Math.sqrt(age) * camera.size * 0.7,
        colour,
      );
    }
    context.globalAlpha = 1;
    setFont(context, this.em * 1.1);
    for (const actor of shown.toReversed()) {
      if (actor.speech && now < actor.speech.until) this.#bubble(actor, actor.speech.text);
    }
  }

  /** @type {(tile: Point, colour: string) => void} Rings the place that the player is heading for. */
  mark({ x, y }, colour) {
    const { context, camera } = this;
    context.beginPath();
    context.ellipse(
      camera.toX(x + 0.5),
      camera.toY(y + FOOT / UNITS),
      camera.size * 0.42,
      camera.size * 0.2,
      0,
      0,
      7,
    );
    context.strokeStyle = colour;
    context.lineWidth = camera.size / 24;
    context.stroke();
  }

  /** @param {Actor} actor the target of the player's spells, which gets an arrow over its head */
  point(actor) {
    const { x, y } = this.#head(actor);
    const scale = this.camera.size / UNITS;
    const pen = new Pen(this.context);
    pen.at({ x, y, scale }, () => pen.solid("M-5-13h10l-5 8z", "#fffaec", 1));
  }

  /** @type {(own: Actor, place: Point) => void} Points the way, a little ahead of the player. */
  lead({ motion }, place) {
    const [east, south] = [place.x - motion.x, place.y - motion.y];
    if (Math.hypot(east, south) <= ARRIVED) return;
    const { camera } = this;
    const [x, y] = [camera.toX(motion.x + 0.5), camera.toY(motion.y + 0.5)];
    const turn = (Math.atan2(south, east) * 180) / Math.PI;
    const pen = new Pen(this.context);
    pen.at({ x, y, scale: camera.size / UNITS, turn }, () =>
      pen.at({ x: 2 * UNITS, scale: (this.em * 3) / camera.size + 0.3 }, () =>
        pen.solid("M10 0l-18-9 5 9-5 9z", QUEST_COLOUR, 1),
      ),
    );
  }

  /** @type {(actor: Actor, mark: string, now: number) => void} */
  #badge(actor, mark, now) {
    const [{ context }, { x, y }, size] = [this, this.#head(actor), this.em * 2.2];
    context.save();
    setFont(context, size);
    context.font = `900 ${Math.round(size)}px system-ui, sans-serif`;
    write(context, mark, x, y - size * (0.55 + 0.06 * Math.sin(now / 300)), QUEST_COLOUR);
    context.restore();
  }

  /** @type {(actor: Actor, isOwn: boolean) => void} */
  #name({ entity, motion }, isOwn) {
    const { creatures, objects } = this.world.definitions;
    let [text, colour] = [entity.name, isOwn ? "#ffe08a" : "#b8e0ff"];
    if (entity.kind === Kind.CREATURE) {
      const definition = creatures[entity.definition];
      [text, colour] = [
        nameOf(definition),
        numberOf(definition, "hostile") ? "#ffab9a" : "#f3ecdc",
      ];
    } else if (entity.kind === Kind.ITEM) {
      [text, colour] = [stackName(objects[entity.definition], entity.amount), "#d8f0b8"];
    }
    const { camera, context, em } = this;
    const { width } = context.measureText(text);
    const x = Math.max(width / 2, Math.min(camera.width - width / 2, camera.toX(motion.x + 0.5)));
    const y = camera.toY(motion.y + 0.9) + em / 2;
    const covers = this.#names.some(
      (other) => Math.abs(other.y - y) < em && Math.abs(other.x - x) < (other.width + width) / 2,
    );
    if (covers) return;
    this.#names.push({ x, y, width });
    write(context, text, x, y, colour);
  }

  /** @param {Actor} actor */
  #health(actor) {
    const { hp = 0, max_hp: full = 0 } = actor.state;
    if (hp >= full) return;
    const [{ x, y }, context] = [this.#head(actor), this.context];
    const [width, height, share] = [this.camera.size * 0.8, this.camera.size * 0.08, hp / full];
    context.fillStyle = "#191622dd";
    context.fillRect(x - width / 2 - 1.5, y - height - 1.5, width + 3, height + 3);
    context.fillStyle = `hsl(${share * 115} 70% 52%)`;
    context.fillRect(x - width / 2, y - height, width * share, height);
  }

  /** @type {(actor: Actor, text: string) => void} */
  #bubble(actor, text) {
    const { context, camera, em } = this;
    const lines = wrap(context, text, em * 15);
    const width = Math.max(...lines.map((line) => context.measureText(line).width)) + em * 1.2;
    const height = (lines.length * 1.3 + 0.6) * em;
    const head = this.#head(actor);
    const left = Math.max(2, Math.min(camera.width - width - 2, head.x - width / 2));
    let top = head.y - height - em;
    for (const other of this.#bubbles) {
      const beside = left >= other.left + other.width || other.left >= left + width;
      if (!beside && top < other.top + other.height && other.top < top + height) {
        top = other.top - height - em / 2;
      }
    }
    top = Math.max(2, top);
    this.#bubbles.push({ left, top, width, height });

    const shape = new Path2D(
      `M${head.x - em / 3} ${top + height - 1}h${em / 1.5}l${-em / 3} ${em / 2}z`,
    );
    shape.roundRect(left, top, width, height, em * 0.6);
    context.strokeStyle = "#191622aa";
    context.stroke(shape);
    context.fillStyle = "#fffaec";
    context.fill(shape);
    context.save();
    context.clip(shape);
    context.fillStyle = "#2b2436";
    for (const [index, line] of lines.entries()) {
      context.fillText(
        line,
        Math.round(left + width / 2),
        Math.round(top + (index * 1.3 + 1) * em),
      );
    }
    context.restore();
  }

  /** @param {Actor} actor */
  #head(actor) {
    const rise = (FOOT - heightOf(actor.look(this.world))) / UNITS;
    return { x: this.camera.toX(actor.motion.x + 0.5), y: this.camera.toY(actor.motion.y + rise) };
  }
}

/** @type {(context: CanvasRenderingContext2D, text: string, width: number) => string[]} */
function wrap(context, text, width) {
  const lines = [""];
  for (const word of text.match(/\s*\S{1,16}/gu) ?? []) {
    if (context.measureText(lines.at(-1) + word).width <= width) lines[lines.length - 1] += word;
    else lines.push(word.trimStart());
  }
  if (lines.length > BUBBLE_LINES) lines[BUBBLE_LINES - 1] += "…";
  return lines.slice(0, BUBBLE_LINES);
}
