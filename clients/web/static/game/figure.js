// A character or a creature in the world's own art, as docs/world-files.md describes.

/** @import {Atlas, FigurePart} from "../pampa/atlas.js" */
/** @import {Definitions} from "../pampa/world.js" */
/** @import {Actor} from "./actors.js" */

import { Kind } from "../pampa/messages.js";
import { numberOf } from "./rules.js";

/** @typedef {{graphic: number, east: number, south: number}} Piece Its place is in tiles. */

const PLAIN_BODY = 1;
const GHOST = { body: 8, head: 500 };
const LAST_PLAYERS_HEAD = 40;

/**
 * @param {Pick<Actor, "entity" | "state" | "isDead">} actor
 * @param {Definitions} definitions
 * @param {Atlas} atlas
 * @returns {Piece[]} in the order of drawing. None if the atlas lacks its body
 */
export function piecesOf(actor, definitions, atlas) {
  const numbers = numbersOf(actor, definitions, atlas);
  /** @param {FigurePart} part */
  const figure = (part) => atlas.figures[part]?.[numbers[part] ?? 0];
  const [body, { heading }] = [figure("body"), actor.entity];
  if (!body || !atlas.has(body.graphics[heading])) return [];
  return /** @type {const} */ (["body", "head", "helmet", "weapon", "shield"]).flatMap((part) => {
    const own = figure(part);
    if (!own) return [];
    const isOnHead = part === "head" || part === "helmet";
    const [x, y] = [0, 1].map((axis) => (isOnHead ? body.offset[axis] + own.offset[axis] : 0));
    return {
      graphic: own.graphics[heading],
      east: x / atlas.tileWidth,
      south: y / atlas.tileHeight,
    };
  });
}

/**
 * @param {Pick<Actor, "entity" | "state" | "isDead">} actor
 * @param {Definitions} definitions
 * @param {Atlas} atlas
 * @returns {Partial<Record<FigurePart, number>>}
 */
function numbersOf({ entity, state, isDead }, { creatures, objects }, { figures }) {
  if (entity.kind === Kind.CREATURE) {
    const definition = creatures[entity.definition];
    return { body: numberOf(definition, "body"), head: numberOf(definition, "head") };
  }
  if (isDead) return GHOST;
  /** @type {(object: number | undefined, key: string) => number} */
  const worn = (object, key) => numberOf(objects[object ?? 0], key);
  const heads = Object.keys(figures.head ?? {}).filter((it) => +it <= LAST_PLAYERS_HEAD);
  const seed = [...entity.name].reduce((sum, letter) => sum + letter.charCodeAt(0), 0);
  const dressed = worn(state.armour, "numropaje");
  return {
    body: figures.body?.[dressed] ? dressed : PLAIN_BODY,
    head: +heads[seed % heads.length],
    helmet: worn(state.helmet, "anim"),
    weapon: worn(state.weapon, "anim"),
    shield: worn(state.shield, "anim"),
  };
}
