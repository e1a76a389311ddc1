// What a line typed in the chat means.

/** @import {Order} from "./rules.js" */

/** A name is one word, or anything in straight or curly quotes. */
const NAME = String.raw`(?:["“«](?<quoted>[^"”»]+)["”»]|(?<name>\S+))`;
const MINUTES = String.raw`\s+(?<minutes>\d{1,8})`;
const REASON = String.raw`(?:\s+(?<reason>.+))?`;
const TILE = String.raw`(?<x>\d{1,8})[\s,]+(?<y>\d{1,8})`;

/** All the rest of the line, with or without quotes. */
const LAST_NAME = `["“«]?(?<name>[^"”»]+)["”»]?`;
const TEXT = String.raw`\s+(?<text>.+)`;
const SWITCH = String.raw`(?:\s+(?:(?<on>on|s[ií])|(?<off>off|no)))?`;

/**
 * @typedef {object} Context
 * @property {number} plane
 * @property {string} [lastWhisperer]
 * @property {boolean} [hidden]
 *
 * @typedef {[string, string, (found: Record<string, string>, context: Context) => Order | undefined]} Form
 */

/**
 * The words in both languages, what follows them, and the command.
 * @type {Form[]}
 */
const FORMS = [
  ["help|ayuda|\\?", "", () => ({ type: "help" })],
  [
    "w|whisper|s|susurrar",
    `\\s+${NAME}${TEXT}`,
    ({ name, text }) => ({ type: "whisper", name, text }),
  ],
  [
    "r|reply|responder",
    TEXT,
    ({ text }, { lastWhisperer: name }) => (name ? { type: "whisper", name, text } : undefined),
  ],
  ["join|unirse", `\\s+${LAST_NAME}`, ({ name }) => ({ type: "join", channel: name })],
  ["leave|dejar", `\\s+${LAST_NAME}`, ({ name }) => ({ type: "leave", channel: name })],
  [
    "c|chat|canal",
    `\\s+${NAME}${TEXT}`,
    ({ name, text }) => ({ type: "chat", channel: name, text }),
  ],
  ["friends|amigos", "", () => ({ type: "friends" })],
  ["friend|amigo", `\\s+${LAST_NAME}`, ({ name }) => ({ type: "friends", add: name })],
  ["unfriend|olvidar", `\\s+${LAST_NAME}`, ({ name }) => ({ type: "friends", remove: name })],
  ["mail|carta", `\\s+${NAME}${TEXT}`, ({ name, text }) => ({ type: "mail", name, text })],
  ["parcel|paquete", `\\s+${NAME}${TEXT}`, ({ name, text }) => ({ type: "parcel", name, text })],
  ["mailbox|buz[oó]n", "", () => ({ type: "mailbox" })],
  ["bank|banco", "", () => ({ type: "bank" })],
  ["trade|comerciar", `\\s+${LAST_NAME}`, ({ name }) => ({ type: "trade_with", name })],
  ["invite|invitar", `\\s+${LAST_NAME}`, ({ name }) => ({ type: "invite", name })],
  ["accept|aceptar", "", () => ({ type: "join_party" })],
  ["leaveparty|dejargrupo", "", () => ({ type: "leave_party" })],
  ["p|party|g|grupo", TEXT, ({ text }) => ({ type: "party_chat", text })],
  ["characters|personajes", "", () => ({ type: "characters" })],
  ...journeys("tp|teleport|ir", "teleport"),
  ...journeys("instance|instancia", "instance"),
  [
    "hide|ocultar",
    SWITCH,
    ({ on, off }, { hidden }) => ({ type: "hide", on: Boolean(on) || (!off && !hidden) }),
  ],
  ["pace|ritmo", "\\s+(?<ms>\\d{1,8})", ({ ms }) => ({ type: "pace", step_ms: Number(ms) })],
  [
    "wall|muro",
    `\\s+${TILE}${SWITCH}`,
    ({ x, y, off }) => ({ type: "wall", x: Number(x), y: Number(y), on: !off }),
  ],
  ["kick|echar", `\\s+${NAME}${REASON}`, ({ name, reason }) => ({ type: "kick", name, reason })],
  [
    "mute|silenciar",
    `\\s+${NAME}${MINUTES}`,
    ({ name, minutes }) => ({ type: "mute", name, minutes: Number(minutes) }),
  ],
  [
    "ban|expulsar",
    `\\s+${NAME}${MINUTES}${REASON}`,
    ({ name, minutes, reason }) => ({ type: "ban", name, minutes: Number(minutes), reason }),
  ],
  ["announce|anunciar", TEXT, ({ text }) => ({ type: "announce", text })],
];

/**
 * The page deals with `help`, `parcel`, `trade_with` and `characters`. An unknown word is for scripts.
 * @param {string} line
 * @param {Context} context
 * @returns {Order | undefined} nothing for a mistyped command, which must never be said aloud
 */
export function parseLine(line, context) {
  const text = line.trim();
  if (!text.startsWith("/")) return { type: "say", text };
  for (const [words, rest, make] of FORMS) {
    const match = new RegExp(`^/(?:${words})${rest}$`, "iu").exec(text);
    const found = match?.groups ?? {};
    if (match) return make({ ...found, name: found.quoted ?? found.name }, context);
  }
  const [, word, rest = ""] = /^\/([\p{L}\p{N}_]+)(?:\s+(.*))?$/u.exec(text) ?? [];
  const known = FORMS.some(([words]) => new RegExp(`^(?:${words})$`, "iu").test(word));
  return word && !known ? { type: word.toLowerCase(), text: rest } : undefined;
}

/** @type {(words: string, type: string) => Form[]} The three ways to name a place to go to. */
function journeys(words, type) {
  return [
    [
      words,
      `\\s+mapa?\\s+(?<map>\\S+)\\s+${TILE}`,
      ({ map, x, y }) => ({ type, to: { map, x: Number(x), y: Number(y) } }),
    ],
    [
      words,
      `\\s+${TILE}(?:[\\s,]+(?<plane>\\d{1,8}))?`,
      ({ x, y, plane }, context) => ({
        type,
        to: { plane: Number(plane ?? context.plane), x: Number(x), y: Number(y) },
      }),
    ],
    [words, `\\s+${LAST_NAME}`, ({ name }) => ({ type, to: name })],
  ];
}
