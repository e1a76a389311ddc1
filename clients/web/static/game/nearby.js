// Who and what is near the player.

/** @import {Client} from "../pampa/client.js" */
/** @import {Entity} from "../pampa/messages.js" */

import { distance, toward } from "../pampa/geometry.js";
import { Kind } from "../pampa/messages.js";
import { numberOf, read } from "./rules.js";

export const TALK_STEPS = 3;

/** @type {(client: Client, steps: number) => Entity[]} The nearest first. */
export function within({ pose, view }, steps) {
  if (!pose) return [];
  return [...view.entities.values()]
    .filter((entity) => !entity.liveTile && distance(entity, pose) <= steps)
    .sort((a, b) => distance(a, pose) - distance(b, pose));
}

/** @type {(client: Client, entity: Entity) => boolean} */
export function isHostile(client, entity) {
  return hasKey(client, entity, "hostile");
}

/** @type {(client: Client, entity: Entity) => boolean} Whether it is a creature to talk to. */
export function isFriendly(client, entity) {
  if (entity.kind !== Kind.CREATURE || isHostile(client, entity)) return false;
  return !read(entity.state).max_hp || hasKey(client, entity, "comercia");
}

/** @type {(client: Client, name: string) => Entity | undefined} */
export function playerNamed({ view }, name) {
  return [...view.entities.values()].find(
    (entity) => entity.kind === Kind.CHARACTER && entity.name.toLowerCase() === name.toLowerCase(),
  );
}

/**
 * What `E` does: talks to a person in front, or else takes an item, works a door, or talks to someone near.
 * @param {Client} client
 * @returns {{type: "pick_up" | "door" | "talk", target?: number}}
 */
export function interaction(client) {
  const { pose, view } = client;
  if (!pose) return { type: "pick_up" };
  const ahead = view.occupants(toward(pose, pose.heading));
  const person = ahead.find((entity) => isFriendly(client, entity));
  if (person) return { type: "talk", target: person.id };
  if (within(client, 1).some(({ kind }) => kind === Kind.ITEM)) return { type: "pick_up" };
  const facing = ahead.find(
    (entity) => entity.kind === Kind.CREATURE && !isHostile(client, entity),
  );
  if (!facing && ahead.some(({ kind }) => kind === Kind.FIXTURE)) return { type: "door" };
  const listener = facing ?? within(client, TALK_STEPS).find((each) => isFriendly(client, each));
  return listener ? { type: "talk", target: listener.id } : { type: "pick_up" };
}

/** @type {(client: Client, entity: Entity, key: string) => boolean} */
function hasKey({ world }, { kind, definition }, key) {
  return kind === Kind.CREATURE && numberOf(world?.definitions.creatures[definition], key) !== 0;
}
