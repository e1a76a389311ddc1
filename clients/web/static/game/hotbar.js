/** @import {Client} from "../pampa/client.js" */
/** @import {Prompts} from "./prompts.js" */
/** @import {Shortcut} from "./rules.js" */
/** @import {Slot} from "./shortcuts.js" */

import { byId, changeDetector, element, onPress } from "./dom.js";
import { send, spellOf } from "./rules.js";
import { HOTBAR_SLOTS, slotsOf } from "./shortcuts.js";
import { fillSlot, iconOf, lookRevision, spellPicture } from "./stacks.js";
import { nameOf, t } from "./text.js";

const TOPIC = "hotbar";

/** Nine slots, each of which uses an item or casts a spell. */
export class Hotbar {
  #client;
  #prompts;
  #cast;
  #buttons = Array.from({ length: HOTBAR_SLOTS }, () => element("button"));
  /** @type {Shortcut} What the next slot that is pressed gets, while the prompt shows. */
  #assigned = {};
  #changed = changeDetector();

  /**
   * @param {Client} client
   * @param {Prompts} prompts
   * @param {(spell: number) => void} cast
   */
  constructor(client, prompts, cast) {
    this.#client = client;
    this.#prompts = prompts;
    this.#cast = cast;
    for (const [index, slot] of this.#buttons.entries()) onPress(slot, () => this.press(index));
    byId("hotbar").append(...this.#buttons);
  }

  /** @param {number} slot */
  press(slot) {
    if (this.#prompts.has(TOPIC)) {
      this.#prompts.drop(TOPIC);
      send(this.#client, { type: "hotbar", slot, ...this.#assigned });
      return;
    }
    const { spell, stack } = slotsOf(this.#client)[slot];
    if (spell) this.#cast(spell);
    if (stack) send(this.#client, { type: "use", item: stack });
  }

  /** @param {Shortcut} shortcut for the slot that the player presses next. `{}` empties that slot */
  assign(shortcut) {
    this.#assigned = shortcut;
    const name = this.#nameOf(shortcut);
    if (!name) this.#prompts.ask(TOPIC, t("chooseSlotToEmpty"), {});
    else this.#prompts.ask(TOPIC, t("chooseSlot", { name }), { emptySlot: () => this.assign({}) });
  }

  show() {
    const slots = slotsOf(this.#client);
    byId("hotbar").classList.toggle("assigning", this.#prompts.has(TOPIC));
    if (!this.#changed(slots, lookRevision(this.#client.world))) return;
    for (const [index, slot] of slots.entries()) {
      const button = this.#buttons[index];
      fillSlot(button, this.#pictureOf(slot), this.#nameOf(slot) ?? t("freeSlot"), slot.amount);
      button.append(element("small", `${index + 1}`));
      button.classList.toggle("spent", !slot.ready);
      button.classList.toggle("worn", Boolean(slot.worn));
    }
  }

  /** @param {Shortcut} shortcut */
  #nameOf({ item, spell }) {
    if (spell) return nameOf(spellOf(this.#client, spell));
    return item ? nameOf(this.#client.world?.definitions.objects[item]) : undefined;
  }

  /** @param {Slot} slot */
  #pictureOf({ item, spell }) {
    if (spell) return spellPicture(spellOf(this.#client, spell));
    return item ? iconOf({ definition: item }, this.#client.world) : "";
  }
}
