/** @import {Actors} from "./actors.js" */
/** @import {Affairs} from "./affairs.js" */

import { byId, changeDetector, element } from "./dom.js";
import { fill } from "./hud.js";

/** The other members of the player's party, with the health of those in view. */
export class PartyPlate {
  #affairs;
  #actors;
  #changed = changeDetector();

  /**
   * @param {Affairs} affairs
   * @param {Actors} actors
   */
  constructor(affairs, actors) {
    this.#affairs = affairs;
    this.#actors = actors;
  }

  show() {
    const { all, own } = this.#actors;
    const members = this.#affairs.party
      .filter(({ id }) => id !== own?.entity.id)
      .map(({ id, name }) => ({ name, state: all.get(id)?.state }));
    if (!this.#changed(members)) return;
    const rows = members.map(({ name, state }) => {
      const health = element("div", element("i"));
      health.className = "bar";
      fill(health, state?.hp ?? 0, state?.max_hp ?? 0);
      const row = element("li", element("bdi", name), health);
      row.classList.toggle("away", !state);
      return row;
    });
    byId("party").replaceChildren(...rows);
  }
}
