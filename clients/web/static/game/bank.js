/** @import {Client} from "../pampa/client.js" */
/** @import {GameEvent, Stack} from "./rules.js" */

import { read, send } from "./rules.js";

/** What the bank or the mailbox holds, from when the player opens it until it is closed. */
export class Bank {
  /** @type {"bank" | "mailbox" | undefined} Which of them is open. */
  kind;
  /** @type {GameEvent[]} */
  letters = [];
  /** @type {Stack[] | undefined} Nothing while it is closed, or has not answered yet. */
  stacks;
  #client;
  /** Lists of the bank that were asked for, and have not come. They must not open it again. */
  #awaited = 0;

  /** @param {Client} client */
  constructor(client) {
    this.#client = client;
    client.on("event", (payload) => {
      /** @type {GameEvent} */
      const { type, items = [], letters = [] } = read(payload);
      // A banker opens it unasked.
      if (type === "bank" && this.#awaited === 0) this.kind = type;
      else if (type === "bank") this.#awaited--;
      if (type && type === this.kind) [this.stacks, this.letters] = [items, letters];
      if (type === "mail" && this.kind === "mailbox") this.#refresh();
    });
    client.on("answer", ({ game }, refusal) => {
      const { type } = read(game);
      if (type === "bank" && refusal) this.#awaited = Math.max(0, this.#awaited - 1);
      if (refusal && type === this.kind) this.close();
      // Also after a refusal, which may mean that the list is out of date.
      if (["deposit", "withdraw", "collect"].includes(type)) this.#refresh();
    });
    client.on("status", (status) => {
      this.#awaited = 0;
      if (status === "out") this.close();
      // A command that was unanswered when the connection was lost may have run.
      if (status === "playing") this.#refresh();
    });
  }

  /** @type {(kind: "bank" | "mailbox") => boolean} Whether it could be asked. */
  open(kind) {
    if (!send(this.#client, { type: kind })) return false;
    if (kind === "bank") this.#awaited++;
    if (kind !== this.kind) this.close();
    this.kind = kind;
    return true;
  }

  close() {
    this.kind = undefined;
    this.stacks = undefined;
  }

  /** @type {(stack: Stack, amount?: number) => void} */
  withdraw({ id }, amount) {
    if (this.kind === "mailbox") send(this.#client, { type: "collect", item: id });
    else send(this.#client, { type: "withdraw", item: id, amount });
  }

  #refresh() {
    if (this.kind) this.open(this.kind);
  }
}
