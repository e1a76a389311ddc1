// What the admin port answers.

/**
 * @typedef {{plane: number, column: number, row: number}} Cell
 * @typedef {Cell & {columns: number, rows: number}} Plane
 * @typedef {{plane: number, x: number, y: number}} Tile
 * @typedef {{name: string, version: string, regionSize: [number, number], cells: Cell[], planes: Plane[]}} World
 * @typedef {{id: number, beat: number, players: number}} Member
 * @typedef {Member & {address: string, draining: boolean, regions: number, load: number, tickMicros: number}} Shard
 * @typedef {{owner: number | null, epoch: number, loaded: boolean, players: number, load: number}} Region
 * @typedef {{at: number, shard: number, new_owner: number | null, regions: number, trace: string | null}} HistoryEntry
 * @typedef {{name: string, region: number, tile: Tile, playing: boolean, traced: boolean}} Character
 */

/**
 * @typedef {object} Cluster
 * @property {string} version of the world
 * @property {string | null} jaeger
 * @property {Shard[]} shards
 * @property {Member[]} gateways
 * @property {Region[]} regions by id
 * @property {[number, number, number][]} positions plane, x and y of each player
 * @property {HistoryEntry[]} history newest first
 */

const PATIENCE_MS = 60_000;

/** @returns {Promise<World>} */
export const readWorld = () => read("api/world");

/** @returns {Promise<Cluster>} */
export const readCluster = () => read("api/cluster");

/**
 * @param {string} name
 * @returns {Promise<Character[]>}
 */
export const findCharacters = (name) => read(`api/characters?${new URLSearchParams({ name })}`);

/** @param {string} path */
async function read(path) {
  // The location, unlike the document's URL, holds no password, which `fetch` would refuse.
  const url = new URL(path, location.origin + location.pathname);
  const answer = await fetch(url, { signal: AbortSignal.timeout(PATIENCE_MS) }).catch(() => {
    throw new Error("The process that served this page does not answer.");
  });
  if (!answer.ok) throw new Error(await answer.text());
  return answer.json();
}
