/** @import {Client} from "../pampa/client.js" */
/** @import {Affairs} from "./affairs.js" */
/** @import {Menu, Option} from "./rules.js" */

import { button, byId, changeDetector, element, setText } from "./dom.js";
import { carried, GOLD, send } from "./rules.js";
import { caption, iconOf, lookRevision, powersOf } from "./stacks.js";
import { nameOf, t, textOf } from "./text.js";

const KEYED_OPTIONS = 9;

/** Draws any menu that the game opens: a conversation, a shop, or whatever a script makes. */
export class MenuPanel {
  #client;
  #affairs;
  #list = byId("menu-options");
  #answer = byId("menu-answer", HTMLInputElement);
  /** @type {number | undefined} The option whose amount or text is being asked for. */
  #asking;
  #changed = changeDetector();
  #replaced = changeDetector();
  #otherList = changeDetector();

  /**
   * @param {Client} client
   * @param {Affairs} affairs
   */
  constructor(client, affairs) {
    this.#client = client;
    this.#affairs = affairs;
    byId("close-menu").addEventListener("click", () => affairs.closeMenu());
    this.#answer.addEventListener("input", () => this.show());
    byId("menu-form").addEventListener("submit", (event) => {
      event.preventDefault();
      const { type, value, valueAsNumber: amount } = this.#answer;
      this.#send(this.#asking, type === "number" ? { amount } : { text: value });
      this.#answer.blur();
    });
  }

  /** @param {number} index */
  choose(index) {
    const option = this.#affairs.menu?.options[index];
    if (!option || option.disabled) return;
    this.#asking = option.asks ? index : undefined;
    if (option.asks) this.#ask(option);
    else this.#send(index, {});
  }

  show() {
    const [{ menu }, { world }] = [this.#affairs, this.#client];
    byId("menu").hidden = !menu;
    if (this.#replaced(menu?.id)) this.#asking = undefined;
    if (this.#changed(menu, lookRevision(world))) this.#build(menu);
    if (!menu) return;

    const sells = menu.options.some(({ price }) => price !== undefined);
    setText("menu-gold", sells ? t("price", { price: carried(this.#client, GOLD) }) : "");
    for (const [index, row] of [...this.#list.children].entries()) {
      row.ariaPressed = index === this.#asking ? "true" : null;
    }
    const asked = menu.options[this.#asking ?? -1];
    byId("menu-form").hidden = !asked;
    const count = asked?.asks === "amount" ? this.#answer.valueAsNumber || 0 : 1;
    setText("menu-total", asked?.price ? t("price", { price: asked.price * count }) : "");
  }

  /** @param {Menu | undefined} menu */
  #build(menu) {
    const speaker = this.#client.world?.definitions.creatures[menu?.creature ?? -1];
    const title = textOf(menu?.title) || (speaker ? nameOf(speaker) : "");
    const [text, body] = [textOf(menu?.text), byId("menu-body")];
    const { scrollTop } = body;
    setText("menu-title", title);
    setText("menu-text", text);
    const rows = (menu?.options ?? []).map((option, index) => this.#row(option, index));
    this.#list.replaceChildren(...rows);
    // A shop that opens again after a purchase stays where the player had scrolled to.
    body.scrollTop = this.#otherList(title, text) ? 0 : scrollTop;
  }

  /** @type {(option: Option, index: number) => HTMLElement} */
  #row({ label, definition, amount, price, disabled = false }, index) {
    const { world } = this.#client;
    const object = world?.definitions.objects[definition ?? -1];
    const name = textOf(label) || nameOf(object);
    const row = button(
      () => this.choose(index),
      element("kbd", index < KEYED_OPTIONS ? `${index + 1}` : ""),
      definition === undefined ? "" : iconOf({ definition }, world),
      caption(object && amount && amount > 1 ? `${name} ×${amount}` : name, powersOf(object)),
      price === undefined ? "" : element("b", t("price", { price })),
    );
    row.disabled = disabled;
    return row;
  }

  /** @param {Option} option */
  #ask({ asks, amount }) {
    const number = { type: "number", value: "1", max: `${amount ?? ""}` };
    const label = t(asks === "amount" ? "howMany" : "yourAnswer");
    Object.assign(this.#answer, asks === "amount" ? number : { type: "text", value: "" });
    Object.assign(this.#answer, { placeholder: label, ariaLabel: label });
    this.show();
    this.#list.children[this.#asking ?? 0].scrollIntoView({ block: "nearest" });
    // A phone's keyboard would cover the shop, and most purchases are of one.
    if (asks === "amount" && matchMedia("(pointer: coarse)").matches) return;
    this.#answer.focus();
    this.#answer.select();
  }

  /** @type {(option: number | undefined, answer: {amount?: number, text?: string}) => void} */
  #send(option, answer) {
    send(this.#client, { type: "choose", menu: this.#affairs.menu?.id, option, ...answer });
  }
}
