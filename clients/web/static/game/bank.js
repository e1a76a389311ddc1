/** @import {Client} from "../pampa/client.js" */
/** @import {GameEvent, Stack} from "./rules.js" */

import { read, send } from "./rules.js";

/** What the bank holds, from when the player opens it until it is closed. */
export class Bank {
  /** @type {Stack[] | undefined} Nothing while it is closed, or has not answered yet. */
  stacks;
  #client;
  /** An answer that comes after the player has closed it must not open it again. */
  #wanted = false;

  /** @param {Client} client */
  constructor(client) {
    this.#client = client;
    client.on("event", (payload) => {
      /** @type {GameEvent} */
      const { type, items = [] } = read(payload);
      if (type === "bank" && this.#wanted) this.stacks = items;
    });
    client.on("answer", ({ game }, refusal) => {
      const { type } = read(game);
      if (type === "bank" && refusal) this.close();
      // Also after a refusal, which may mean that the list is out of date.
      if (type === "deposit" || type === "withdraw") this.#refresh();
    });
    client.on("status", (status) => {
      if (status === "out") this.close();
      // A command that was unanswered when the connection was lost may have run.
      if (status === "playing") this.#refresh();
    });
  }

  /** @returns {boolean} whether it could be asked */
  open() {
    const sent = send(this.#client, { type: "bank" });
    this.#wanted ||= sent;
    return sent;
  }

  close() {
    this.#wanted = false;
    this.stacks = undefined;
  }

  /** @type {(stack: Stack, amount?: number) => void} */
  withdraw({ id }, amount) {
    send(this.#client, { type: "withdraw", item: id, amount });
  }

  #refresh() {
    if (this.#wanted) this.open();
  }
}
