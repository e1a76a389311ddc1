/** @import {Client} from "../pampa/client.js" */
/** @import {Affairs} from "./affairs.js" */
/** @import {Stack, Trade} from "./rules.js" */

import { amountIn, button, byId, changeDetector, element, setText } from "./dom.js";
import { bagOf, send } from "./rules.js";
import { caption, iconOf, linesOf, lookRevision, powersOf, stackButton } from "./stacks.js";
import { stackName, t } from "./text.js";

/** Accept waits this long after the other's offer changes, so that a late swap gains nothing. */
const SECOND_LOOK_MS = 1500;

/** Both offers of a trade, and the player's stacks to offer from. */
export class TradePanel {
  #client;
  #affairs;
  #amount = byId("trade-amount", HTMLInputElement);
  #changed = changeDetector();

  /**
   * @param {Client} client
   * @param {Affairs} affairs
   */
  constructor(client, affairs) {
    this.#client = client;
    this.#affairs = affairs;
    byId("cancel-trade").addEventListener("click", () => send(client, { type: "cancel_trade" }));
    byId("accept-trade").addEventListener("click", () => {
      send(client, { type: "accept", revision: affairs.trade?.revision });
    });
  }

  show() {
    const { trade, offerChange } = this.#affairs;
    byId("trade").hidden = !trade;
    if (!trade) return;
    const { name, accepted, they_accepted: theyAccepted } = trade;
    setText("trade-title", t("tradeWith", { name }));
    for (const [side, agreed] of Object.entries({ mine: accepted, theirs: theyAccepted })) {
      byId(`trade-${side}`).classList.toggle("accepted", agreed);
      setText(`${side}-state`, t(agreed ? "accepted" : "notAccepted"));
    }
    setText("theirs-title", t("theirOffer", { name }));
    setText("trade-warning", offerChange ? t("offerChanged", { name }) : "");
    const fresh = offerChange && performance.now() - offerChange.at < SECOND_LOOK_MS;
    byId("accept-trade", HTMLButtonElement).disabled = accepted || Boolean(fresh);

    const bag = bagOf(this.#client).map(({ id, definition, amount }) => ({
      id,
      definition,
      amount,
    }));
    const marked = offerChange?.stacks ?? [];
    if (this.#changed(trade.mine, trade.theirs, marked, bag, lookRevision(this.#client.world))) {
      this.#build(trade, marked, bag);
    }
  }

  /** @type {(trade: Trade, marked: number[], bag: Stack[]) => void} */
  #build({ mine, theirs }, marked, bag) {
    byId("mine-items").replaceChildren(
      ...mine.map((stack) => button(() => this.#offer(stack, 0), ...this.#describe(stack))),
    );
    byId("theirs-items").replaceChildren(
      ...theirs.map((stack) => {
        const row = element("div", ...this.#describe(stack));
        row.classList.toggle("changed", marked.includes(stack.id));
        return row;
      }),
    );
    byId("trade-bag").replaceChildren(
      ...bag.map((stack) => {
        const slot = stackButton(stack, this.#client.world, () => {
          if (this.#amount.reportValidity()) this.#offer(stack, amountIn(this.#amount));
        });
        slot.ariaPressed = `${mine.some(({ id }) => id === stack.id)}`;
        return slot;
      }),
    );
  }

  /** @param {Stack} stack */
  #describe(stack) {
    const { world } = this.#client;
    const object = world?.definitions.objects[stack.definition];
    const facts = [powersOf(object), ...linesOf(stack.data)].filter(Boolean).join(" · ");
    return [iconOf(stack, world), caption(stackName(object, stack.amount), facts)];
  }

  /** @type {(stack: Stack, amount: number | undefined) => void} */
  #offer({ id }, amount) {
    send(this.#client, { type: "offer", item: id, amount });
    this.#amount.value = "";
  }
}
