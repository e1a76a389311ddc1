/** @import {Client} from "../pampa/client.js" */
/** @import {Member, Menu, Quest, Stack, Trade} from "./rules.js" */

import { read, send } from "./rules.js";

const RETRY_MS = 1000;

/** What the player is in the middle of, as the game last told it: a menu, a trade, a party, quests. */
export class Affairs {
  /** @type {Menu | undefined} */
  menu;
  /** @type {Trade | undefined} */
  trade;
  /** @type {{at: number, stacks: number[]} | undefined} The other's last change, until it is accepted. */
  offerChange;
  /** @type {Member[]} */
  party = [];
  /** @type {Quest[]} */
  quests = [];
  #client;

  /** @param {Client} client */
  constructor(client) {
    this.#client = client;
    client.on("event", (payload) => this.#handle(read(payload)));
    client.on("status", (status) => {
      // The game tells again only what there still is.
      if (status === "out" || status === "playing") this.#forget();
      if (status === "playing") this.#refresh();
    });
    client.on("answer", ({ game }, refusal) => {
      const { type, menu } = read(game);
      if (refusal === "no_menu" && menu === this.menu?.id) this.menu = undefined;
      if (refusal === "no_trade") this.#showTrade(undefined);
      if (refusal === "unavailable" && type === "refresh") {
        setTimeout(() => this.#refresh(), RETRY_MS);
      }
    });
  }

  closeMenu() {
    if (this.menu && send(this.#client, { type: "close_menu" })) this.menu = undefined;
  }

  /** @param {any} event */
  #handle(event) {
    if (event.type === "menu") this.menu = event;
    if (event.type === "menu_closed") this.menu = undefined;
    if (event.type === "trade") this.#showTrade(event);
    if (event.type === "trade_ended") this.#showTrade(undefined);
    if (event.type === "party") this.party = event.members;
    if (event.type === "quests") this.quests = event.quests;
  }

  /** @param {Trade | undefined} trade */
  #showTrade(trade) {
    const before = this.trade?.theirs;
    this.trade = trade;
    if (!trade || !before || trade.accepted) {
      this.offerChange = undefined;
      return;
    }
    const changed = trade.theirs.filter((stack) => !before.some((old) => isSame(old, stack)));
    if (changed.length === 0 && before.length === trade.theirs.length) return;
    this.offerChange = { at: performance.now(), stacks: changed.map(({ id }) => id) };
  }

  #refresh() {
    send(this.#client, { type: "refresh" });
  }

  #forget() {
    this.menu = undefined;
    this.#showTrade(undefined);
    this.party = [];
    this.quests = [];
  }
}

/** @type {(a: Stack, b: Stack) => boolean} */
function isSame(a, b) {
  return a.id === b.id && a.definition === b.definition && a.amount === b.amount;
}
