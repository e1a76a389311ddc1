/** @import {Client} from "../pampa/client.js" */
/** @import {Item} from "../pampa/messages.js" */

import { itemIcon } from "../art/figures.js";
import { itemLook } from "../art/looks.js";
import { newCanvas } from "../art/pen.js";
import { byId, element, setText } from "./dom.js";
import { stackName } from "./labels.js";
import { numberOf, read, SLOTS, send } from "./rules.js";
import { recall, remember } from "./storage.js";
import { t } from "./text.js";

const FEWEST_SLOTS = 18;
const HOTKEYS = 9;
const ICON_PIXELS = 96;
const WEARABLE = [2, 3, 16, 17];

export class Inventory {
  #client;
  #amount = byId("amount", HTMLInputElement);
  /** @type {number | undefined} The chosen item's definition, as a stack's id can change. */
  #chosen;
  /** @type {(number | null)[]} The definition in each slot. An item stays put, and so keeps its key. */
  #order = [];
  #shown = "";

  /** @param {Client} client */
  constructor(client) {
    this.#client = client;
    client.on("login", ({ entity }) => {
      this.#order = (recall("localStorage", `bag.${entity}`) ?? "")
        .split(",")
        .map((slot) => Number(slot) || null);
    });
    client.on("details", ({ inventory }) => {
      this.#arrange(inventory.map((item) => item.definition));
      this.show();
    });
    for (const type of ["use", "drop", "give"]) {
      byId(type).addEventListener("click", () => this.#act(type));
    }
    byId("open-bag").addEventListener("click", () => {
      byId("open-bag").ariaPressed = `${document.body.classList.toggle("bag-open")}`;
    });
  }

  /** @param {number} index */
  useSlot(index) {
    const item = this.#items[index];
    if (item) send(this.#client, { type: "use", item: item.id });
  }

  show() {
    const { details, world } = this.#client;
    const state = read(details?.state);
    const worn = SLOTS.map((slot) => state[slot]);
    // Details come with every change of health. Rebuilding then would swallow clicks.
    const revision = [world?.manifest.version, world?.atlas && world.revision];
    const content = JSON.stringify([this.#items, worn, revision, document.documentElement.lang]);
    if (content !== this.#shown) {
      this.#shown = content;
      const slots = this.#items.map((item, index) =>
        item ? this.#slot(item, index, worn.includes(item.definition)) : element("div"),
      );
      byId("slots").replaceChildren(...slots);
    }

    const item = this.#item;
    for (const [index, each] of this.#items.entries()) {
      if (each) byId("slots").children[index].ariaPressed = `${each === item}`;
    }
    for (const id of ["use", "drop", "give"]) byId(id, HTMLButtonElement).disabled = !item;
    const wearable = item && WEARABLE.includes(numberOf(this.#definition(item), "objtype"));
    setText("use", t(wearable ? (worn.includes(item.definition) ? "takeOff" : "wear") : "use"));
    setText("item-name", item ? this.#describe(item) : t("chooseItem"));
  }

  /** @param {number[]} held definitions */
  #arrange(held) {
    const order = this.#order.map((slot) => (slot !== null && held.includes(slot) ? slot : null));
    for (const definition of held.filter((each) => !order.includes(each))) {
      order[order.includes(null) ? order.indexOf(null) : order.length] = definition;
    }
    if (`${order}` !== `${this.#order}`)
      remember("localStorage", `bag.${this.#client.player?.entity}`, `${order}`);
    this.#order = order;
  }

  /** What is in each slot. */
  get #items() {
    const inventory = this.#client.details?.inventory ?? [];
    return Array.from({ length: Math.max(FEWEST_SLOTS, this.#order.length) }, (_, index) =>
      inventory.find((item) => item.definition === this.#order[index]),
    );
  }

  get #item() {
    return this.#client.details?.inventory.find((item) => item.definition === this.#chosen);
  }

  /** @param {string} type */
  #act(type) {
    const item = this.#item;
    if (!item || !this.#amount.reportValidity()) return;
    const amount = type !== "use" && this.#amount.value ? this.#amount.valueAsNumber : undefined;
    send(this.#client, { type, item: item.id, amount });
  }

  /** @type {(item: Item, index: number, worn: boolean) => HTMLElement} */
  #slot(item, index, worn) {
    const slot = element("button", this.#icon(item));
    if (index < HOTKEYS) slot.append(element("small", `${index + 1}`));
    if (item.amount > 1) slot.append(element("b", `${item.amount}`));
    slot.title = this.#describe(item);
    slot.ariaLabel = slot.title;
    slot.classList.toggle("worn", worn);
    slot.addEventListener("dblclick", () => this.useSlot(index));
    slot.addEventListener("click", () => {
      this.#chosen = item.definition;
      this.#amount.value = "";
      this.show();
    });
    return slot;
  }

  /** @param {Item} item */
  #icon(item) {
    const [definition, own] = [this.#definition(item), newCanvas(ICON_PIXELS, ICON_PIXELS)];
    const drawn = this.#client.world?.atlas?.draw(
      own,
      numberOf(definition, "grhindex"),
      0,
      0,
      ICON_PIXELS,
    );
    return drawn ? own.canvas : itemIcon(itemLook(item.definition, definition), ICON_PIXELS);
  }

  /** @param {Item} item */
  #describe(item) {
    const definition = this.#definition(item);
    const [hit, guard] = ["hit", "def"].map((key) => ({
      from: numberOf(definition, `min${key}`),
      to: numberOf(definition, `max${key}`),
    }));
    const parts = [
      stackName(definition?.name, item.amount),
      hit.to && t("damage", hit),
      guard.to && t("defence", guard),
    ];
    return parts.filter(Boolean).join(" · ");
  }

  /** @param {Item} item */
  #definition(item) {
    return this.#client.world?.definitions.objects[item.definition];
  }
}
