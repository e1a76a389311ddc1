/** @import {Client} from "../pampa/client.js" */
/** @import {Characters, Failure} from "../pampa/messages.js" */

import { Chooser } from "./chooser.js";
import { byId } from "./dom.js";
import { statusText } from "./hud.js";
import { forgetLogin, savedLogin, saveLogin } from "./saved-login.js";
import { explain } from "./text.js";

/** The failures that leave a remembered token of no use. */
const SPENT = ["bad_token", "revoked"];

/** The way into the world: the login form, and then the chooser if there is a choice. */
export class LoginForm {
  #client;
  #chooser;
  /** @type {Failure | undefined} */
  #failure;
  /** @type {string | undefined} The token of a player who is logging out to choose again. */
  #changing;
  /** Whether the chooser is wanted even for an account of one character. */
  #choiceWanted = false;

  /** @param {Client} client */
  constructor(client) {
    this.#client = client;
    this.#chooser = new Chooser(client);
    const [name, password, stay] = ["name", "password", "remember"].map((id) =>
      byId(id, HTMLInputElement),
    );
    byId("login").addEventListener("submit", (event) => {
      event.preventDefault();
      const credentials = { name: name.value.trim(), password: password.value };
      const registers = /** @type {SubmitEvent} */ (event).submitter?.id === "register";
      this.#choiceWanted = false;
      if (registers) client.logIn({ register: credentials });
      else client.listCharacters({ login: credentials });
    });
    byId("cancel").addEventListener("click", () => client.logOut());
    byId("open-characters").addEventListener("click", () => this.changeCharacter());
    for (const id of ["log-out", "leave-chooser"]) {
      byId(id).addEventListener("click", () => this.#logOut());
    }

    client.on("characters", (characters) => {
      password.value = "";
      this.#offer(characters);
    });
    client.on("login", ({ token, name: character }) => {
      password.value = "";
      // The form keeps the name that was typed, which can be another character's.
      saveLogin({ token, account: name.value.trim(), character }, stay.checked);
    });
    client.on("status", (status, failure) => {
      this.#failure = failure;
      const spent = SPENT.includes(failure?.code ?? "");
      if (spent) forgetLogin();
      if (spent || status === "playing") this.#chooser.close();
      this.show();
      if (status === "out") this.#listIfChanging();
    });

    const { token, account = "", character, lasting } = savedLogin();
    stay.checked = lasting;
    name.value ||= account;
    if (token && character) client.playCharacter({ resume: { token } }, character);
    else if (token) client.logIn({ resume: { token } });
  }

  /** Logs out, and shows the chooser. */
  changeCharacter() {
    this.#changing = this.#client.player?.token;
    this.#client.logOut({ keepToken: true });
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
    this.#chooser.show();
    const problem = out && failure && (explain("failure", failure.code, failure) ?? failure.detail);
    for (const notice of [byId("login-notice"), byId("chooser-notice")]) {
      notice.textContent = problem || statusText(client);
      notice.classList.toggle("problem", Boolean(problem));
    }
  }

  /** @param {Characters} characters */
  #offer(characters) {
    const { names, token } = characters;
    if (this.#choiceWanted || names.length !== 1) this.#chooser.open(characters);
    else this.#client.playCharacter({ resume: { token } }, names[0]);
  }

  #listIfChanging() {
    const token = this.#changing;
    if (!token) return;
    this.#changing = undefined;
    this.#choiceWanted = true;
    // Not at once: the other screens have yet to hear that the player is out.
    queueMicrotask(() => this.#client.listCharacters({ resume: { token } }));
  }

  #logOut() {
    this.#changing = undefined;
    this.#chooser.close();
    forgetLogin();
    this.#client.logOut();
  }
}
