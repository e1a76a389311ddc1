// What a line typed in the chat means.

/** @import {Order} from "./rules.js" */

/** A name is one word, or anything in straight or curly quotes. */
const NAME = String.raw`(?:["“«](?<quoted>[^"”»]+)["”»]|(?<name>\S+))`;
const MINUTES = String.raw`\s+(?<minutes>\d{1,8})`;
const REASON = String.raw`(?:\s+(?<reason>.+))?`;
const TILE = String.raw`(?<x>\d{1,8})[\s,]+(?<y>\d{1,8})`;

/** @typedef {{plane: number, lastWhisperer?: string}} Context */

/**
 * The words in both languages, what follows them, and the command.
 * @type {[string, string, (found: Record<string, string>, context: Context) => Order | undefined][]}
 */
const FORMS = [
  ["help|ayuda|\\?", "", () => ({ type: "help" })],
  [
    "w|whisper|s|susurrar",
    `\\s+${NAME}\\s+(?<text>.+)`,
    ({ name, text }) => ({ type: "whisper", name, text }),
  ],
  [
    "r|reply|responder",
    "\\s+(?<text>.+)",
    ({ text }, { lastWhisperer: name }) => (name ? { type: "whisper", name, text } : undefined),
  ],
  [
    "tp|teleport|ir",
    `\\s+mapa?\\s+(?<map>\\S+)\\s+${TILE}`,
    ({ map, x, y }) => ({ type: "teleport", to: { map, x: Number(x), y: Number(y) } }),
  ],
  [
    "tp|teleport|ir",
    `\\s+${TILE}(?:[\\s,]+(?<plane>\\d{1,8}))?`,
    ({ x, y, plane }, context) => ({
      type: "teleport",
      to: { plane: Number(plane ?? context.plane), x: Number(x), y: Number(y) },
    }),
  ],
  ["tp|teleport|ir", `\\s+["“«]?(?<to>[^"”»]+)["”»]?`, ({ to }) => ({ type: "teleport", to })],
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
  ["announce|anunciar", "\\s+(?<text>.+)", ({ text }) => ({ type: "announce", text })],
];

/**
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
  return undefined;
}
