/** @import {Client} from "../pampa/client.js" */
/** @import {Bank} from "./bank.js" */
/** @import {Stack} from "./rules.js" */

import { byId, setText } from "./dom.js";
import { lookRevision, stackButton } from "./stacks.js";
import { t } from "./text.js";

/** The bank's stacks over the game window. While it shows, the bag has a button to deposit. */
export class BankPanel {
  #client;
  #bank;
  #amount = byId("bank-amount", HTMLInputElement);
  #shown = "";

  /**
   * @param {Client} client
   * @param {Bank} bank
   */
  constructor(client, bank) {
    this.#client = client;
    this.#bank = bank;
    client.on("event", () => this.show());
    byId("close-bank").addEventListener("click", () => {
      bank.close();
      this.show();
    });
  }

  show() {
    const { stacks } = this.#bank;
    // Rebuilding what has not changed would swallow clicks.
    const content = JSON.stringify([stacks, lookRevision(this.#client.world)]);
    if (content === this.#shown) return;
    this.#shown = content;
    for (const id of ["bank", "deposit"]) byId(id).hidden = !stacks;
    byId("bank-slots").replaceChildren(...(stacks ?? []).map((stack) => this.#slot(stack)));
    setText("bank-hint", t(stacks?.length ? "withdrawHint" : "bankEmpty"));
  }

  /** @param {Stack} stack */
  #slot(stack) {
    const [slot, amount] = [stackButton(stack, this.#client.world), this.#amount];
    slot.addEventListener("click", () => {
      if (!amount.reportValidity()) return;
      this.#bank.withdraw(stack, amount.value ? amount.valueAsNumber : undefined);
      amount.value = "";
    });
    return slot;
  }
}
