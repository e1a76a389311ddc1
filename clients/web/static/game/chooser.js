/** @import {Client} from "../pampa/client.js" */
/** @import {Characters} from "../pampa/messages.js" */

import { button, byId, element } from "./dom.js";

/** The list of an account's characters, and the field that makes another. */
export class Chooser {
  #client;
  #name = byId("new-name", HTMLInputElement);
  /** @type {Characters | undefined} */
  #characters;

  /** @param {Client} client */
  constructor(client) {
    this.#client = client;
    byId("chooser").addEventListener("submit", (event) => {
      event.preventDefault();
      if (!this.#characters) return;
      const { token } = this.#characters;
      client.createCharacter({ resume: { token } }, this.#name.value.trim());
    });
  }

  /** @param {Characters} characters */
  open(characters) {
    const { names, limit, token } = characters;
    this.#characters = characters;
    const buttons = names.map((name) =>
      button(() => this.#client.playCharacter({ resume: { token } }, name), element("bdi", name)),
    );
    byId("characters").replaceChildren(...buttons);
    byId("creation").hidden = names.length >= limit;
    this.#name.value = "";
    this.show();
    buttons[0]?.focus();
  }

  close() {
    this.#characters = undefined;
    byId("characters").replaceChildren();
    this.show();
  }

  show() {
    document.body.classList.toggle("choosing", this.#characters !== undefined);
    byId("choices", HTMLFieldSetElement).disabled = this.#client.status !== "out";
  }
}
