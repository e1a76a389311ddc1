// The lists beside the map. All that they show goes in as text.

import { colourOf } from "./map.js";

/** Plane numbers from this one are those of instances. */
const FIRST_INSTANCE = 2 ** 30;

/** @import { Character, Cluster, HistoryEntry, Member } from "./api.js" */

/** A heartbeat that stands this long is flagged. */
const SILENCE_MS = 3000;

/** @type {Map<string, {beat: number, since: number}>} */
let beats = new Map();
let historyShown = "";

/** @param {string} id */
export const part = (id) => /** @type {HTMLElement} */ (document.getElementById(id));

/** @param {Cluster} cluster */
export function showCluster(cluster) {
  const before = beats;
  beats = new Map();
  /** @type {(role: string, member: Member) => boolean} */
  const isSilent = (role, { id, beat }) => {
    const known = before.get(role + id);
    const since = known?.beat === beat ? known.since : performance.now();
    beats.set(role + id, { beat, since });
    return performance.now() > since + SILENCE_MS;
  };

  const rows = cluster.shards.map((shard) => {
    const silent = isSilent("shard", shard);
    const state = silent ? " silent" : shard.draining ? " draining" : "";
    // An idle shard does not renew its report.
    const tick = shard.load ? `${shard.tickMicros} µs` : "idle";
    const figures = [shard.regions, shard.players, shard.load, tick];
    const row = make(
      "tr",
      make("td", badge(shard.id), state),
      ...figures.map((it) => make("td", `${it}`)),
    );
    return Object.assign(row, { title: shard.address, className: silent ? "bad" : "" });
  });
  part("shards").replaceChildren(...rows);

  const unowned = cluster.regions.filter((region) => region.owner === null).length;
  part("totals").textContent = [
    count(
      cluster.shards.reduce((sum, shard) => sum + shard.players, 0),
      "player",
    ),
    count(cluster.shards.length, "shard"),
    count(cluster.gateways.filter((gateway) => !isSilent("gateway", gateway)).length, "gateway"),
    count(cluster.regions.length, "region") + (unowned ? `, ${unowned} without an owner` : ""),
  ].join(" · ");

  // Left alone while it is the same, so that a link can be clicked and an id copied.
  const history = JSON.stringify(cluster.history);
  if (history !== historyShown) {
    historyShown = history;
    const lines = cluster.history.map((it) => historyLine(it, cluster.jaeger));
    part("history").replaceChildren(...(lines.length ? lines : [make("li", "None yet.")]));
  }
}

/**
 * @param {Character[] | undefined} found absent while nothing is sought
 * @param {Cluster} cluster
 */
export function showFound(found, cluster) {
  const lines = (found ?? []).map(({ name, region, tile, playing, traced }) => {
    const owner = cluster.regions[region]?.owner;
    const state =
      playing && owner ? [" on ", badge(owner)] : [playing ? " waiting" : " logged out"];
    const plane = `, ${tile.plane >= FIRST_INSTANCE ? "instance" : "plane"} ${tile.plane}`;
    const place = ` in region ${region} at ${tile.x}, ${tile.y}${tile.plane ? plane : ""}`;
    return make("li", make("b", name), ...state, place, traced ? ", traced" : "");
  });
  part("found").replaceChildren(
    ...(found?.length === 0 ? [make("li", "Nobody has such a name.")] : lines),
  );
}

/**
 * @param {HistoryEntry} historyLine
 * @param {string | null} jaeger
 */
function historyLine({ at, shard, new_owner: to, regions, trace }, jaeger) {
  const time = make("time", new Date(at).toLocaleTimeString([], { hourCycle: "h23" }));
  time.title = new Date(at).toLocaleString();
  const what = count(regions, "region");
  const words = to === null ? [` failed over with ${what}`] : [` gave ${what} to `, badge(to)];
  const line = make("li", time, badge(shard), ...words);
  line.className = to === null ? "bad" : "";
  if (trace && jaeger) {
    line.append(
      " ",
      Object.assign(make("a", "trace"), { href: `${jaeger.replace(/\/$/, "")}/trace/${trace}` }),
    );
  } else if (trace) {
    line.title = `Trace ${trace}`;
  }
  return line;
}

/** @param {number} shard */
function badge(shard) {
  const element = Object.assign(make("span", `${shard}`), { className: "shard" });
  element.style.background = colourOf(shard);
  return element;
}

/** @type {(number: number, noun: string) => string} */
const count = (number, noun) => `${number} ${noun}${number === 1 ? "" : "s"}`;

/**
 * @param {keyof HTMLElementTagNameMap} tag
 * @param {(Node | string)[]} children
 */
function make(tag, ...children) {
  const element = document.createElement(tag);
  element.append(...children);
  return element;
}
