// The plates over the game window: the player's vitals, the place, and what holds play up.

/** @import {Client} from "../pampa/client.js" */
/** @import {Sheet, State} from "./rules.js" */

import { Terrain } from "../pampa/region.js";
import { byId, setText } from "./dom.js";
import { read } from "./rules.js";
import { nameOf, t } from "./text.js";

/** @param {Client} client */
export function showHud(client) {
  const { details, player, pose, world, status } = client;
  /** @type {State} */
  const { hp = 0, max_hp: full = 0 } = read(details?.state);
  /** @type {Sheet} */
  const { level, xp = 0, next_level_xp: needed = 0 } = read(details?.sheet);
  setText("own-name", player?.name ?? "");
  setText("level", level ? t("level", { level }) : "");
  fill("health", hp, full);
  fill("experience", xp, needed);

  if (pose && world) {
    const safe = world.terrain(pose.plane, pose.x, pose.y) & Terrain.SAFE ? ` · ${t("safe")}` : "";
    setText("place", nameOf(world.placeName(pose)));
    setText("coordinates", `${pose.x}, ${pose.y}${safe}`);
  }
  const { instance } = client.view;
  setText("instance", instance ? t("instance", { instance }) : "");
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

/** @type {(id: string, value: number, full: number) => void} */
function fill(id, value, full) {
  const [bar, caption] = byId(id).children;
  /** @type {HTMLElement} */ (bar).style.width = `${full ? (100 * value) / full : 0}%`;
  if (caption && caption.textContent !== `${value} / ${full}`)
    caption.textContent = `${value} / ${full}`;
}
