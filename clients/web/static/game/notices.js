// The lines of the log that tell of the game's events for one player.

/** @import {Definition} from "../pampa/world.js" */
/** @import {GameEvent} from "./rules.js" */

import { element } from "./dom.js";
import { stackName } from "./labels.js";
import { explain, nameOf, t } from "./text.js";

/**
 * @typedef {"speech" | "whisper" | "channel" | "mail" | "announcement" | "note" | "gain"
 *   | "problem"} LineKind
 * @typedef {{kind: LineKind, text: string, speaker?: string, channel?: string}} Line
 * @typedef {Record<number, Definition | undefined>} Objects
 */

const GAINS = ["picked_up", "received", "killed"];

/** @type {(event: GameEvent, objects: Objects) => Line[]} None for an event that it does not know. */
export function linesOf(event, objects) {
  const { type = "", name, text = "", channel, channels = [], friends = [] } = event;
  switch (type) {
    case "whisper":
      return [{ kind: "whisper", text, speaker: t("from", { name }) }];
    case "whispered":
      return [{ kind: "whisper", text, speaker: t("to", { name }) }];
    case "announcement":
      return [{ kind: "announcement", text, speaker: name }];
    case "chat":
      return [{ kind: "channel", text, speaker: name, channel }];
    case "channels":
      return [listOf("channels", "noChannels", channels)];
    case "friends": {
      const names = friends.map(({ name, online }) => t(online ? "online" : "offline", { name }));
      return [listOf("friends", "noFriends", names)];
    }
    case "mail":
      if (event.definition === undefined) return letterLines(event, objects);
      return [...letterLines(event, objects), { kind: "note", text: t("collectHint") }];
    default: {
      const sentence = explain("event", type === "muted" && !event.minutes ? "unmuted" : type, {
        ...event,
        item: stackName(objects[event.definition ?? 0]?.name, event.amount),
        name: type === "killed" ? nameOf(name) : name,
      });
      return sentence ? [{ kind: GAINS.includes(type) ? "gain" : "note", text: sentence }] : [];
    }
  }
}

/** @type {(line: Line) => HTMLLIElement} */
export function lineElement({ kind, text, speaker, channel }) {
  const line = element("li", element("bdi", text));
  if (speaker) line.prepend(element("b", element("bdi", speaker), ": "));
  if (channel) line.prepend(element("i", "[", element("bdi", channel), "] "));
  line.className = kind;
  return line;
}

/** @type {(some: "channels" | "friends", none: "noChannels" | "noFriends", list: string[]) => Line} */
function listOf(some, none, list) {
  return { kind: "note", text: list.length > 0 ? t(some, { list: list.join(", ") }) : t(none) };
}

/**
 * The item has a line of its own, so that a letter's text cannot pretend to one.
 * @type {(letter: GameEvent, objects: Objects) => Line[]}
 */
export function letterLines({ name, text = "", definition, amount, returned }, objects) {
  /** @type {Line} */
  const words = {
    kind: "mail",
    text,
    speaker: t(returned ? "letterReturned" : "letterFrom", { name }),
  };
  if (definition === undefined) return [words];
  const item = stackName(objects[definition]?.name, amount);
  return [words, { kind: "gain", text: t("enclosed", { item }) }];
}
