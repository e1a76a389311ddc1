// The token that spares the player a password: for this tab, or for the device.

/** @import {Store} from "./storage.js" */

import { recall, remember } from "./storage.js";

/** @typedef {{token?: string, account?: string, character?: string}} SavedLogin */

const FIELDS = /** @type {const} */ (["token", "account", "character"]);

/** @type {(login: SavedLogin, lasting: boolean) => void} */
export function saveLogin(login, lasting) {
  put("sessionStorage", login);
  // A new tab gets the character that was played last, on any device.
  if (lasting) put("localStorage", { ...login, character: undefined });
}

/** @returns {SavedLogin & {lasting: boolean}} this tab's, or else the device's */
export function savedLogin() {
  const store = recall("sessionStorage", "token") ? "sessionStorage" : "localStorage";
  const [token, account, character] = FIELDS.map((field) => recall(store, field));
  const lasting = token !== undefined && token === recall("localStorage", "token");
  return { token, account, character, lasting };
}

/** Forgets this tab's, and the device's unless that is another player's. */
export function forgetLogin() {
  if (savedLogin().lasting) put("localStorage", {});
  put("sessionStorage", {});
}

/** @type {(store: Store, login: SavedLogin) => void} */
function put(store, login) {
  for (const field of FIELDS) remember(store, field, login[field]);
}
