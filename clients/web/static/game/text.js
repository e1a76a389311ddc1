// The player's language.

import { ENGLISH } from "./english.js";
import { SPANISH, SPANISH_NAMES } from "./spanish.js";
import { recall, remember } from "./storage.js";

/** @typedef {keyof typeof ENGLISH} Key */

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

/** A name that the world gives. Those of the generated world have a translation. */
export function nameOf(name = "?") {
  return (spanish && SPANISH_NAMES.get(name)) || name;
}

export function switchLanguage() {
  spanish = !spanish;
  remember("localStorage", "language", spanish ? "es" : "en");
  translatePage();
}

export function translatePage() {
  document.documentElement.lang = spanish ? "es" : "en";
  for (const node of document.querySelectorAll("[data-text]")) {
    node.textContent = t(/** @type {Key} */ (node.getAttribute("data-text")));
  }
  for (const node of document.querySelectorAll("[data-label]")) {
    const label = t(/** @type {Key} */ (node.getAttribute("data-label")));
    node.setAttribute("placeholder", label);
    node.setAttribute("aria-label", label);
  }
}
