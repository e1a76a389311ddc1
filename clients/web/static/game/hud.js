// The plates over the game window: the player's vitals, the place, and what holds play up.

/** @import {Client} from "../pampa/client.js" */
/** @import {State} from "./rules.js" */

import { Terrain } from "../pampa/region.js";
import { byId, setText } from "./dom.js";
import { interaction } from "./nearby.js";
import { read, sheetOf } from "./rules.js";
import { nameOf, t } from "./text.js";

/** @param {Client} client */
export function showHud(client) {
  const { details, player, pose, world, status } = client;
  /** @type {State} */
  const { hp = 0, max_hp: full = 0 } = read(details?.state);
  const {
    level,
    xp = 0,
    next_level_xp: needed = 0,
    mana = 0,
    max_mana = 0,
    staff,
  } = sheetOf(client);
  setText("own-name", player?.name ?? "");
  setText("level", level ? t("level", { level }) : "");
  fill(byId("health"), hp, full);
  fill(byId("mana"), mana, max_mana);
  byId("mana").hidden = !max_mana;
  fill(byId("experience"), xp, needed);

  if (pose && world) {
    const safe = world.terrain(pose.plane, pose.x, pose.y) & Terrain.SAFE ? ` · ${t("safe")}` : "";
    setText("place", nameOf(world.placeAt(pose)));
    setText("coordinates", `${pose.x}, ${pose.y}${safe}`);
  }
  setText("take", t(`do.${interaction(client).type}`));
  const { instance } = client.view;
  setText("instance", instance ? t("instance", { instance: staff ? instance : "" }).trim() : "");
  byId("instance").hidden = !instance;
  const notice =
    statusText(client) || (status === "playing" && full > 0 && hp === 0 ? t("dead") : "");
  setText("banner", notice);
  byId("banner").hidden = !notice;
}

/**
 * Why the player must wait, or nothing.
 * @param {Client} client
 */
export function statusText({ status, place }) {
  return status === "out" || status === "playing" ? "" : t(status, { place });
}

/** @type {(meter: Element, value: number, full: number) => void} */
export function fill(meter, value, full) {
  const [bar, caption] = meter.children;
  /** @type {HTMLElement} */ (bar).style.width = `${full ? (100 * value) / full : 0}%`;
  if (caption && caption.textContent !== `${value} / ${full}`)
    caption.textContent = `${value} / ${full}`;
}
