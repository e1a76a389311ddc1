/** @import {Client} from "../pampa/client.js" */
/** @import {Entity} from "../pampa/messages.js" */
/** @import {Affairs} from "./affairs.js" */

import { isHostile, within } from "./nearby.js";
import { heals, read, send, spellOf } from "./rules.js";

const SPELL_STEPS = 8;

/** Keeps the chosen target, and casts each spell at whoever it suits. */
export class Caster {
  /** @type {number | undefined} */
  chosen;
  #client;
  #affairs;

  /**
   * @param {Client} client
   * @param {Affairs} affairs
   */
  constructor(client, affairs) {
    this.#client = client;
    this.#affairs = affairs;
    client.view.on("freed", ({ id }) => {
      if (id === this.chosen) this.chosen = undefined;
    });
  }

  /** @returns {boolean} whether there was a hostile creature in range to choose */
  chooseNext() {
    const foes = this.#foes();
    if (foes.length === 0) return false;
    this.chosen = foes[(foes.findIndex(({ id }) => id === this.chosen) + 1) % foes.length].id;
    return true;
  }

  /** @param {number} spell */
  cast(spell) {
    send(this.#client, { type: "cast", spell, target: this.#targetOf(spell) });
  }

  /** @type {(spell: number) => number | undefined} Healing is only for the party, and harm never. */
  #targetOf(spell) {
    const definition = spellOf(this.#client, spell);
    if (definition?.target === "self") return undefined;
    const inParty = this.#affairs.party.some(({ id }) => id === this.chosen);
    if (heals(definition)) return inParty ? this.chosen : undefined;
    const chosen = inParty ? undefined : this.#client.view.entities.get(this.chosen ?? 0);
    return (chosen && isAlive(chosen) ? chosen : this.#foes()[0])?.id;
  }

  #foes() {
    const client = this.#client;
    return within(client, SPELL_STEPS).filter((each) => isHostile(client, each) && isAlive(each));
  }
}

/** @param {Entity} entity */
function isAlive({ state }) {
  return Boolean(read(state).hp);
}
