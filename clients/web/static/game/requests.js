// Asking another player to trade or to join a party, and being asked.

/** @import {Client} from "../pampa/client.js" */
/** @import {Entity} from "../pampa/messages.js" */
/** @import {Prompts} from "./prompts.js" */
/** @import {GameEvent} from "./rules.js" */

import { read, send } from "./rules.js";
import { t } from "./text.js";

/** @type {(client: Client, prompts: Prompts) => void} */
export function listenToRequests(client, prompts) {
  /** @type {number | undefined} Who has asked to trade. Asking back begins the trade at once. */
  let asker;
  client.on("event", (payload) => {
    /** @type {GameEvent} */
    const { type, name, from: target } = read(payload);
    if (type === "trade_asked") {
      asker = target;
      const trade = () => send(client, { type: "trade", target });
      prompts.ask("trade", t("event.trade_asked", { name }), { trade });
    }
    if (type === "invited") {
      const join = () => send(client, { type: "join_party", name });
      prompts.ask("party", t("invitation", { name }), { join });
    }
    if (type === "trade" || type === "trade_ended") prompts.drop("trade");
    if (type === "trade_ended") asker = undefined;
  });
  client.on("answer", ({ game }, refusal) => {
    const { type, target } = read(game);
    if (type === "join_party") prompts.drop("party");
    if (type !== "trade" || refusal || target === asker) return;
    prompts.ask("trade", t("tradeAwaited", { name: client.view.entities.get(target)?.name }), {});
  });
  client.on("status", (status) => status === "out" && prompts.clear());
}

/** @type {(client: Client, prompts: Prompts, player: Entity) => void} */
export function offerRequests(client, prompts, { id: target, name }) {
  prompts.ask("player", name, {
    trade: () => send(client, { type: "trade", target }),
    invite: () => send(client, { type: "invite", name }),
  });
}
