/** @import {Client} from "../pampa/client.js" */
/** @import {Bank} from "./bank.js" */
/** @import {Stack} from "./rules.js" */

import { amountIn, byId, changeDetector, setText } from "./dom.js";
import { letterLines, lineElement } from "./notices.js";
import { lookRevision, stackButton } from "./stacks.js";
import { t } from "./text.js";

/** The bank or the mailbox, over the game window. With the bank, the bag has a button to deposit. */
export class BankPanel {
  #client;
  #bank;
  #amount = byId("bank-amount", HTMLInputElement);
  #changed = changeDetector();

  /**
   * @param {Client} client
   * @param {Bank} bank
   */
  constructor(client, bank) {
    this.#client = client;
    this.#bank = bank;
    byId("close-bank").addEventListener("click", () => bank.close());
  }

  show() {
    const { kind = "bank", stacks, letters } = this.#bank;
    const { world } = this.#client;
    if (!this.#changed(kind, stacks, letters, lookRevision(world))) return;
    byId("bank").hidden = !stacks;
    for (const id of ["bank-amount", "deposit"]) byId(id).hidden = !stacks || kind !== "bank";
    setText("bank-title", t(kind));
    byId("bank-slots").replaceChildren(...(stacks ?? []).map((stack) => this.#slot(stack)));
    setText("bank-hint", t(stacks?.length ? "withdrawHint" : `${kind}Empty`));
    const lines = letters.toReversed().flatMap((letter) => letterLines(letter, world?.definitions));
    byId("letters").replaceChildren(...lines.map(lineElement));
  }

  /** @param {Stack} stack */
  #slot(stack) {
    return stackButton(stack, this.#client.world, () => {
      if (!this.#amount.reportValidity()) return;
      this.#bank.withdraw(stack, amountIn(this.#amount));
      this.#amount.value = "";
    });
  }
}
