// Keeps the page up to date for as long as it is in sight.

import { findCharacters, readCluster, readWorld } from "./api.js";
import { WorldMap } from "./map.js";
import { part, showCluster, showFound } from "./panels.js";

/** @import { Character } from "./api.js" */

const INTERVAL_MS = 500;
/** A character's place is saved every five seconds, so the same search need not be made often. */
const SEARCH_MS = 3000;

const search = /** @type {HTMLInputElement} */ (part("search"));
/** @type {WorldMap | undefined} */
let map;
/** @type {{name: string, at: number, found?: Character[]}} */
let sought = { name: "", at: 0 };

async function refresh() {
  const cluster = await readCluster();
  if (map?.world.version !== cluster.version) {
    map = new WorldMap(part("map"), await readWorld());
    part("world").textContent = `world “${map.world.name}”`;
  }
  map.show(cluster);
  showCluster(cluster);

  const name = search.value.trim();
  if (name !== sought.name || performance.now() > sought.at + SEARCH_MS) {
    sought = {
      name,
      at: performance.now(),
      ...(name ? { found: await findCharacters(name) } : {}),
    };
  }
  map.pin(sought.found ?? []);
  showFound(sought.found, cluster);
}

for (;;) {
  if (!document.hidden) {
    const trouble = await refresh().then(
      () => "",
      (/** @type {Error} */ error) => error.message,
    );
    part("trouble").textContent = trouble;
    part("map").classList.toggle("stale", trouble !== "");
  }
  await new Promise((resolve) => setTimeout(resolve, INTERVAL_MS));
}
