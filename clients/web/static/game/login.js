/** @import {Client} from "../pampa/client.js" */
/** @import {Failure} from "../pampa/messages.js" */

import { byId } from "./dom.js";
import { statusText } from "./hud.js";
import { recall, remember } from "./storage.js";
import { explain } from "./text.js";

/** The failures that leave a remembered token of no use. */
const SPENT = ["bad_token", "revoked"];

/** The login form, and the token that spares the player it: for this tab, or for the device. */
export class LoginForm {
  #client;
  /** @type {Failure | undefined} */
  #failure;

  /** @param {Client} client */
  constructor(client) {
    this.#client = client;
    const [name, password, stay] = ["name", "password", "remember"].map((id) =>
      byId(id, HTMLInputElement),
    );
    byId("login").addEventListener("submit", (event) => {
      event.preventDefault();
      const credentials = { name: name.value.trim(), password: password.value };
      const registers = /** @type {SubmitEvent} */ (event).submitter?.id === "register";
      client.logIn(registers ? { register: credentials } : { login: credentials });
    });
    byId("cancel").addEventListener("click", () => client.logOut());
    byId("log-out").addEventListener("click", () => {
      forget();
      client.logOut();
    });

    client.on("login", (player) => {
      name.value = player.name;
      password.value = "";
      remember("sessionStorage", "token", player.token);
      if (stay.checked) remember("localStorage", "token", player.token);
    });
    client.on("status", (_, failure) => {
      this.#failure = failure;
      if (SPENT.includes(failure?.code ?? "")) forget();
      this.show();
    });

    const lasting = recall("localStorage", "token");
    const token = recall("sessionStorage", "token") ?? lasting;
    stay.checked = lasting !== undefined && token === lasting;
    if (token) client.logIn({ resume: { token } });
  }

  show() {
    const [client, failure] = [this.#client, this.#failure];
    const out = client.status === "out";
    const wasPlaying = document.body.dataset.screen === "play";
    const playing = client.status === "playing" || (wasPlaying && !out);
    document.body.dataset.screen = playing ? "play" : "login";
    if (playing && !wasPlaying && document.activeElement instanceof HTMLElement)
      document.activeElement.blur();

    for (const id of ["log-in", "register"]) byId(id).hidden = !out;
    byId("cancel").hidden = out;
    const notice = byId("login-notice");
    const problem = out && failure && (explain("failure", failure.code, failure) ?? failure.detail);
    notice.textContent = problem || statusText(client);
    notice.classList.toggle("problem", Boolean(problem));
  }
}

/** Forgets this tab's token, and the device's unless that is another player's. */
function forget() {
  const token = recall("sessionStorage", "token");
  if (!token || token === recall("localStorage", "token"))
    remember("localStorage", "token", undefined);
  remember("sessionStorage", "token", undefined);
}
