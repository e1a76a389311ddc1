/** @import {Client} from "../pampa/client.js" */
/** @import {Affairs} from "./affairs.js" */
/** @import {Hotbar} from "./hotbar.js" */

import { button, byId, changeDetector, element } from "./dom.js";
import { questLog, questTracker } from "./quests.js";
import { numberOf, sheetOf, spellOf } from "./rules.js";
import { caption, lookRevision, spellPicture } from "./stacks.js";
import { nameOf, t } from "./text.js";

const PAGES = /** @type {const} */ (["quests", "spells"]);

/** The player's quests and spells, and the tracker of quests over the game window. */
export class Journal {
  /** @type {typeof PAGES[number] | undefined} The one that is open. */
  page;
  #client;
  #affairs;
  #hotbar;
  #cast;
  #changed = changeDetector();

  /**
   * @param {Client} client
   * @param {Affairs} affairs
   * @param {Hotbar} hotbar
   * @param {(spell: number) => void} cast
   */
  constructor(client, affairs, hotbar, cast) {
    this.#client = client;
    this.#affairs = affairs;
    this.#hotbar = hotbar;
    this.#cast = cast;
    for (const page of PAGES) byId(`show-${page}`).addEventListener("click", () => this.open(page));
    byId("open-journal").addEventListener("click", () => this.toggle(this.page ?? "quests"));
    byId("close-journal").addEventListener("click", () => this.open(undefined));
    client.on("status", (status) => status === "out" && this.open(undefined));
  }

  /** @param {Journal["page"]} page */
  open(page) {
    this.page = page;
    if (page) this.#affairs.closeMenu();
  }

  /** @param {Journal["page"]} page */
  toggle(page) {
    this.open(page === this.page ? undefined : page);
  }

  show() {
    const [{ quests, menu, trade }, { spells = [] }] = [this.#affairs, sheetOf(this.#client)];
    if (menu || trade) this.page = undefined;
    byId("journal").hidden = !this.page;
    byId("open-journal").ariaPressed = `${Boolean(this.page)}`;
    for (const page of PAGES) {
      byId(page).hidden = page !== this.page;
      byId(`show-${page}`).ariaPressed = `${page === this.page}`;
    }
    const active = this.#affairs.activeQuests;
    if (!this.#changed(quests, active[0]?.id, spells, lookRevision(this.#client.world))) return;
    const follow = (/** @type {string} */ id) => {
      this.#affairs.following = id;
    };
    byId("quests").replaceChildren(...questLog(quests, active[0], follow));
    byId("tracker").replaceChildren(...questTracker(active));
    byId("spells").replaceChildren(...spells.map((spell) => this.#row(spell)));
    if (spells.length === 0) byId("spells").append(element("p", t("noSpells")));
  }

  /** @param {number} spell */
  #row(spell) {
    const definition = spellOf(this.#client, spell);
    const assign = () => {
      this.open(undefined);
      this.#hotbar.assign({ spell });
    };
    return element(
      "div",
      spellPicture(definition),
      caption(nameOf(definition), t("manaCost", { mana: numberOf(definition, "manarequerido") })),
      button(() => this.#cast(spell), t("cast")),
      button(assign, t("assign")),
    );
  }
}
