/** @import {Client} from "../pampa/client.js" */
/** @import {Marks, Member, Menu, Quest, Stack, Trade} from "./rules.js" */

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
  /** @type {string | undefined} The quest that last moved on, or that the player has chosen. */
  following;
  marks = marksOf({});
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

  /** The quests under way, with the one that the player follows first. */
  get activeQuests() {
    const rank = (/** @type {Quest} */ { id }) => Number(id !== this.following);
    return this.quests.filter(({ done }) => !done).sort((a, b) => rank(a) - rank(b));
  }

  /** Where the followed quest leads, on the player's plane. */
  get destination() {
    const [id, plane] = [this.activeQuests[0]?.id, this.#client.pose?.plane];
    return this.marks.places.find(({ quest, tile }) => quest === id && tile.plane === plane)?.tile;
  }

  /** @type {(creature: number) => "!" | "?" | undefined} It offers a quest, or waits for one. */
  markOf(creature) {
    if (this.marks.receivers.includes(creature)) return "?";
    return this.marks.offers.includes(creature) ? "!" : undefined;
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
    if (event.type === "quests") this.#showQuests(event.quests);
    if (event.type === "quest_marks") this.marks = marksOf(event);
  }

  /** @param {Quest[]} quests */
  #showQuests(quests) {
    const progress = (/** @type {Quest} */ { id, goals }) => `${id} ${goals.map((it) => it.have)}`;
    const before = this.quests.map(progress);
    const moved = quests.filter((quest) => !quest.done && !before.includes(progress(quest)));
    // After a login they are all new.
    if (moved.length === 1) this.following = moved[0].id;
    this.quests = quests;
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
    this.marks = marksOf({});
  }
}

/** @type {(event: Partial<Marks>) => Marks} A script's empty list may come as `{}`. */
function marksOf({ offers, receivers, places }) {
  /** @type {<T>(list: T[] | undefined) => T[]} */
  const listed = (list) => (Array.isArray(list) ? list : []);
  return {
    offers: listed(offers),
    receivers: listed(receivers),
    places: listed(places).filter((place) => place?.tile),
  };
}

/** @type {(a: Stack, b: Stack) => boolean} */
function isSame(a, b) {
  return a.id === b.id && a.definition === b.definition && a.amount === b.amount;
}
