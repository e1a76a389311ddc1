/** @import {Client} from "../pampa/client.js" */
/** @import {Item} from "../pampa/messages.js" */
/** @import {Hotbar} from "./hotbar.js" */

import { amountIn, byId, changeDetector, element, setText } from "./dom.js";
import { bagOf, numberOf, read, SCROLL, send, wornBy } from "./rules.js";
import { describe, factsOf, lookRevision, stackButton } from "./stacks.js";
import { t } from "./text.js";

const FEWEST_SLOTS = 18;
const WEARABLE = [2, 3, 16, 17];
/** The commands that have a button of the same name. */
const ACTIONS = ["use", "drop", "give", "deposit"];

export class Inventory {
  #client;
  #amount = byId("amount", HTMLInputElement);
  /** @type {Item | undefined} */
  #chosen;
  #changed = changeDetector();

  /**
   * @param {Client} client
   * @param {Hotbar} hotbar
   */
  constructor(client, hotbar) {
    this.#client = client;
    client.on("login", () => {
      this.#chosen = undefined;
    });
    client.on("details", ({ inventory }) => {
      // A stack's id can change, and several stacks can have one definition.
      this.#chosen =
        inventory.find(({ id }) => id === this.#chosen?.id) ??
        inventory.find(({ definition }) => definition === this.#chosen?.definition);
    });
    for (const type of ACTIONS) byId(type).addEventListener("click", () => this.#act(type));
    byId("attach").addEventListener("click", () => this.#beginParcel());
    byId("assign").addEventListener("click", () => {
      setOpen(false);
      hotbar.assign({ item: this.#chosen?.definition });
    });
    byId("open-bag").addEventListener("click", () => {
      setOpen(!document.body.classList.contains("bag-open"));
    });
    // On a phone it would cover these.
    byId("open-journal").addEventListener("click", () => setOpen(false));
    client.on("event", (payload) => {
      const { type } = read(payload);
      if (["menu", "trade", "bank"].includes(type)) setOpen(type === "bank");
    });
    byId("close-bank").addEventListener("click", () => setOpen(false));
  }

  /** The chosen item and amount, as the game's commands name them. */
  parcel() {
    if (!this.#chosen || !this.#amount.reportValidity()) return undefined;
    return { item: this.#chosen.id, amount: amountIn(this.#amount) };
  }

  show() {
    const [{ world }, item] = [this.#client, this.#chosen];
    const [items, worn] = [bagOf(this.#client), wornBy(this.#client)];
    const stacks = items.map(({ definition, amount }) => [definition, amount]);
    if (this.#changed(stacks, worn, lookRevision(world))) {
      const slots = Array.from({ length: Math.max(FEWEST_SLOTS, items.length) }, (_, index) =>
        items[index] ? this.#slot(items[index], index, worn) : element("div"),
      );
      byId("slots").replaceChildren(...slots);
    }

    for (const [index, each] of items.entries()) {
      byId("slots").children[index].ariaPressed = `${each === item}`;
    }
    for (const id of [...ACTIONS, "attach", "assign"]) byId(id, HTMLButtonElement).disabled = !item;
    setText("use", t(item ? this.#useOf(item, worn) : "use"));
    setText("item-name", item ? describe(item, world) : t("chooseItem"));
    setText("item-data", item ? factsOf(item, Date.now()).join("\n") : "");
  }

  /** @type {(item: Item, worn: number[]) => "use" | "learn" | "wear" | "takeOff"} */
  #useOf({ definition }, worn) {
    const type = numberOf(this.#client.world?.definitions.objects[definition], "objtype");
    if (WEARABLE.includes(type)) return worn.includes(definition) ? "takeOff" : "wear";
    return type === SCROLL ? "learn" : "use";
  }

  /** @param {string} type */
  #act(type) {
    const parcel = this.parcel();
    if (!parcel) return;
    send(this.#client, type === "use" ? { type, item: parcel.item } : { type, ...parcel });
  }

  #beginParcel() {
    if (!this.parcel()) return;
    // On a phone the bag covers the line.
    setOpen(false);
    const line = byId("line", HTMLInputElement);
    line.value = `${t("parcelCommand")} `;
    line.focus();
  }

  /** @type {(item: Item, index: number, worn: number[]) => HTMLElement} */
  #slot(item, index, worn) {
    const slot = stackButton(item, this.#client.world, () => {
      this.#chosen = bagOf(this.#client)[index];
      this.#amount.value = "";
      this.show();
    });
    slot.classList.toggle("worn", worn.includes(item.definition));
    slot.addEventListener("dblclick", () => this.#act("use"));
    return slot;
  }
}

/** @param {boolean} open on a screen that is too small to show the bag always */
function setOpen(open) {
  document.body.classList.toggle("bag-open", open);
  byId("open-bag").ariaPressed = `${open}`;
}
