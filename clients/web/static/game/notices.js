// The lines of the log that tell of the game's events for one player.

/** @import {Definitions} from "../pampa/world.js" */
/** @import {GameEvent} from "./rules.js" */

import { element } from "./dom.js";
import { explain, nameOf, stackName, t, textOf } from "./text.js";

/**
 * @typedef {"speech" | "whisper" | "channel" | "mail" | "announcement" | "note" | "gain"
 *   | "problem" | "party" | "notice"} LineKind
 * @typedef {{kind: LineKind, text: string, speaker?: string, channel?: string}} Line
 */

const GAINS = ["picked_up", "received", "killed", "bought", "sold", "learned", "trade_ended.done"];
/** What a held key or a double click causes. */
const UNTOLD = ["attack.too_soon", "cast.too_soon", "choose.no_menu", "close_menu.no_menu"];

/** @type {(event: GameEvent, definitions?: Definitions) => Line[]} None for an event that it does not know. */
export function linesOf(event, definitions) {
  const { type = "", name, channel, channels = [], friends = [] } = event;
  const text = textOf(event.text);
  switch (type) {
    case "whisper":
      return [{ kind: "whisper", text, speaker: t("from", { name }) }];
    case "whispered":
      return [{ kind: "whisper", text, speaker: t("to", { name }) }];
    case "announcement":
      return [{ kind: "announcement", text, speaker: name }];
    case "chat":
      return [{ kind: "channel", text, speaker: name, channel }];
    case "party_chat":
      return [{ kind: "party", text, speaker: name, channel: t("party") }];
    case "notice":
      return [{ kind: "notice", text }];
    case "script_error":
      return [{ kind: "problem", text, speaker: t("scriptError") }];
    case "channels":
      return [listOf("channels", "noChannels", channels)];
    case "friends": {
      const names = friends.map(({ name, online }) => t(online ? "online" : "offline", { name }));
      return [listOf("friends", "noFriends", names)];
    }
    case "mail":
      if (event.definition === undefined) return letterLines(event, definitions);
      return [...letterLines(event, definitions), { kind: "note", text: t("collectHint") }];
    default:
      return sentenceOf(event, definitions);
  }
}

/**
 * Why a command was refused. A script's own word becomes a sentence: `no_bait` is "No bait."
 * @type {(type: string, refusal: string) => string | undefined} Nothing if it is not worth a line.
 */
export function refusalText(type, refusal) {
  if (type === "refresh" || UNTOLD.includes(`${type}.${refusal}`)) return undefined;
  const sentence = explain("refusal", `${type}.${refusal}`) ?? explain("refusal", refusal);
  if (sentence) return sentence;
  const words = refusal.replaceAll("_", " ").replace(/\p{L}/u, (first) => first.toUpperCase());
  return /[.!?…]$/.test(words) ? words : `${words}.`;
}

/** @type {(event: GameEvent, definitions?: Definitions) => Line[]} */
function sentenceOf(event, definitions) {
  const { type = "", name, definition = 0, amount, spell = 0 } = event;
  let code = type === "trade_ended" ? `${type}.${event.result}` : type;
  if (type === "muted" && !event.minutes) code = "unmuted";
  const creatures = type === "killed" ? Object.values(definitions?.creatures ?? {}) : undefined;
  const text = explain("event", code, {
    ...event,
    item: stackName(definitions?.objects[definition], amount),
    spell: nameOf(definitions?.spells?.[spell]),
    name: creatures ? nameOf(creatures.find((each) => each.name === name) ?? { name }) : name,
  });
  return text ? [{ kind: GAINS.includes(code) ? "gain" : "note", text }] : [];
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
 * @type {(letter: GameEvent, definitions?: Definitions) => Line[]}
 */
export function letterLines({ name, text, definition, amount, returned }, definitions) {
  /** @type {Line} */
  const words = {
    kind: "mail",
    text: textOf(text),
    speaker: t(returned ? "letterReturned" : "letterFrom", { name }),
  };
  if (definition === undefined) return [words];
  const item = stackName(definitions?.objects[definition], amount);
  return [words, { kind: "gain", text: t("enclosed", { item }) }];
}
