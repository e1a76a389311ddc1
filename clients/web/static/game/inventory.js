/** @import {Client} from "../pampa/client.js" */
/** @import {Item} from "../pampa/messages.js" */
/** @import {Held} from "./slots.js" */

import { amountIn, byId, changeDetector, element, setText } from "./dom.js";
import { numberOf, read, SLOTS, send } from "./rules.js";
import { arrange } from "./slots.js";
import { describe, factsOf, lookRevision, stackButton } from "./stacks.js";
import { recall, remember } from "./storage.js";
import { t } from "./text.js";

const FEWEST_SLOTS = 18;
const HOTKEYS = 9;
const WEARABLE = [2, 3, 16, 17];
/** The commands that have a button of the same name. */
const ACTIONS = ["use", "drop", "give", "deposit"];

export class Inventory {
  #client;
  #amount = byId("amount", HTMLInputElement);
  /** @type {number | undefined} A slot, as a stack's id can change. */
  #chosen;
  /** @type {(Item | undefined)[]} What is in each slot. */
  #items = [];
  /** @type {(Held | undefined)[]} The same, or before the first details what the device remembers. */
  #order = [];
  #changed = changeDetector();

  /** @param {Client} client */
  constructor(client) {
    this.#client = client;
    client.on("login", ({ entity }) => {
      this.#items = [];
      this.#chosen = undefined;
      this.#order = (recall("localStorage", `bag.${entity}`) ?? "")
        .split(",")
        .map((slot) => (Number(slot) ? { definition: Number(slot) } : undefined));
    });
    client.on("details", ({ inventory }) => {
      this.#arrange(inventory);
      this.show();
    });
    for (const type of ACTIONS) byId(type).addEventListener("click", () => this.#act(type));
    byId("attach").addEventListener("click", () => this.#beginParcel());
    byId("open-bag").addEventListener("click", () => {
      setOpen(!document.body.classList.contains("bag-open"));
    });
  }

  /** @param {number} index */
  useSlot(index) {
    const item = this.#items[index];
    if (item) send(this.#client, { type: "use", item: item.id });
  }

  /** The chosen item and amount, as the game's commands name them. */
  parcel() {
    const item = this.#item;
    if (!item || !this.#amount.reportValidity()) return undefined;
    return { item: item.id, amount: amountIn(this.#amount) };
  }

  show() {
    const { details, world } = this.#client;
    const state = read(details?.state);
    const worn = SLOTS.map((slot) => state[slot]);
    const stacks = this.#items.map((item) => item && [item.definition, item.amount]);
    if (this.#changed(stacks, worn, lookRevision(world))) {
      const length = Math.max(FEWEST_SLOTS, this.#items.length);
      const slots = Array.from({ length }, (_, index) => {
        const item = this.#items[index];
        return item ? this.#slot(item, index, worn.includes(item.definition)) : element("div");
      });
      byId("slots").replaceChildren(...slots);
    }

    const item = this.#item;
    for (const [index, each] of this.#items.entries()) {
      if (each) byId("slots").children[index].ariaPressed = `${each === item}`;
    }
    for (const id of [...ACTIONS, "attach"]) byId(id, HTMLButtonElement).disabled = !item;
    const type = item && numberOf(world?.definitions.objects[item.definition], "objtype");
    const wearable = item && type && WEARABLE.includes(type);
    setText("use", t(wearable ? (worn.includes(item.definition) ? "takeOff" : "wear") : "use"));
    setText("item-name", item ? describe(item, world) : t("chooseItem"));
    setText("item-data", item ? factsOf(item, Date.now()).join("\n") : "");
  }

  /** @param {Item[]} inventory */
  #arrange(inventory) {
    const chosen = this.#item;
    this.#items = arrange(this.#order, inventory);
    if (this.#item?.definition !== chosen?.definition) this.#chosen = undefined;
    const [before, after] = [this.#order, this.#items].map(
      (slots) => `${slots.map((held) => held?.definition)}`,
    );
    if (after !== before) remember("localStorage", `bag.${this.#client.player?.entity}`, after);
    this.#order = this.#items;
  }

  get #item() {
    return this.#chosen === undefined ? undefined : this.#items[this.#chosen];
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

  /** @type {(item: Item, index: number, worn: boolean) => HTMLElement} */
  #slot(item, index, worn) {
    const slot = stackButton(item, this.#client.world, () => {
      this.#chosen = index;
      this.#amount.value = "";
      this.show();
    });
    if (index < HOTKEYS) slot.append(element("small", `${index + 1}`));
    slot.classList.toggle("worn", worn);
    slot.addEventListener("dblclick", () => this.useSlot(index));
    return slot;
  }
}

/** @param {boolean} open on a screen that is too small to show the bag always */
function setOpen(open) {
  document.body.classList.toggle("bag-open", open);
  byId("open-bag").ariaPressed = `${open}`;
}
