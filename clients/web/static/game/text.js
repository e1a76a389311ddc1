// The player's language.

/** @import {Definition} from "../pampa/world.js" */

import { ENGLISH } from "./english.js";
import { SPANISH, SPANISH_NAMES, SPANISH_PLACES } from "./spanish.js";
import { recall, remember } from "./storage.js";

/**
 * @typedef {keyof typeof ENGLISH} Key
 * @typedef {string | Record<string, string>} Text A script's words, perhaps by language.
 */

const preferred = navigator.languages.find((tag) => /^(en|es)\b/.test(tag))?.slice(0, 2);
let spanish = (recall("localStorage", "language") ?? preferred) === "es";

/**
 * @param {Key} key
 * @param {Record<string, unknown>} [values] for the `{fields}` of the sentence
 */
export function t(key, values = {}) {
  return (spanish ? SPANISH : ENGLISH)[key].replace(
    /\{(\w+)\}/g,
    (_, field) => `${values[field] ?? ""}`,
  );
}

/**
 * The sentence for a code of the server's, which may be one that this client does not know.
 * @param {"failure" | "refusal" | "event"} kind
 * @param {string | undefined} code
 * @param {Record<string, unknown>} [values]
 */
export function explain(kind, code, values) {
  const key = `${kind}.${code}`;
  return key in ENGLISH ? t(/** @type {Key} */ (key), values) : undefined;
}

/** @param {Text} [text] */
export function textOf(text) {
  if (typeof text === "string") return text;
  return `${text?.[language()] ?? text?.en ?? Object.values(text ?? {})[0] ?? ""}`;
}

/** @param {Definition} [definition] the names of the generated world need no `name_es` */
export function nameOf(definition) {
  const name = definition?.name ?? "?";
  return definition?.[`name_${language()}`] || (spanish && spanishName(name)) || name;
}

/** @param {string} name */
function spanishName(name) {
  const place = SPANISH_PLACES.find(([pattern]) => pattern.test(name));
  return place ? name.replace(...place) : SPANISH_NAMES.get(name);
}

/** @type {(definition: Definition | undefined, amount?: number) => string} */
export function stackName(definition, amount = 1) {
  return amount > 1 ? `${nameOf(definition)} ×${amount}` : nameOf(definition);
}

export function language() {
  return spanish ? "es" : "en";
}

export function switchLanguage() {
  spanish = !spanish;
  remember("localStorage", "language", language());
  translatePage();
}

export function translatePage() {
  document.documentElement.lang = language();
  for (const node of document.querySelectorAll("[data-text]")) {
    node.textContent = t(/** @type {Key} */ (node.getAttribute("data-text")));
  }
  for (const node of document.querySelectorAll("[data-label]")) {
    const label = t(/** @type {Key} */ (node.getAttribute("data-label")));
    node.setAttribute("placeholder", label);
    node.setAttribute("aria-label", label);
  }
}
