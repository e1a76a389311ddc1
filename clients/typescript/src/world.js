// The static world, from the files that docs/world-files.md describes.

/** @import {Tile} from "./messages.js" */
/** @import {Region} from "./region.js" */
/** @import {AtlasFile} from "./atlas.js" */

import { Atlas } from "./atlas.js";
import { LiveTiles } from "./live-tiles.js";
import { decodeRegion, Terrain } from "./region.js";

/**
 * @typedef {Record<string, string | undefined>} Definition
 * @typedef {{creatures: Record<number, Definition>, objects: Record<number, Definition>,
 *   spells?: Record<number, Definition>}} Definitions
 * @typedef {{id: number, plane: number, column: number, row: number, name: string, file: string}} RegionEntry
 * @typedef {{area: {corner: Tile, width: number, height: number}, properties: Definition}} Zone
 * @typedef {{region?: Region, arrival?: Promise<void>, retryAt: number}} RegionFile
 * @typedef {object} Manifest
 * @property {string} name
 * @property {string} version
 * @property {number[]} region_size
 * @property {number[]} window_size
 * @property {Tile} start
 * @property {{plane: number, columns: number, rows: number}[]} planes
 * @property {RegionEntry[]} regions
 * @property {Zone[]} zones
 * @property {string} definitions
 * @property {string | null} atlas
 */

/** Decoded regions that stay in memory. The browser's cache keeps the files of the others. */
const KEPT_REGIONS = 36;
/** Images are fetched for so many tiles beyond the window. Large graphics stand up to half as far out. */
const IMAGES_AHEAD = 12;
const RETRY_MS = 1000;
const FETCH_LIMIT_MS = 30_000;

export class World {
  /** Rises whenever a region or an image arrives, so that what was drawn without it can be redone. */
  revision = 0;
  /** @type {Atlas | undefined} */
  atlas;
  /** These override the files in `terrain`, `ground` and `feature`. A client puts its view's here. */
  liveTiles = new LiveTiles();
  #base;
  #atlasFile;
  /** Where the images were last fetched for. */
  #prefetched = "";
  /** @type {Map<number, RegionEntry>} */
  #entries;
  /** @type {Map<string, RegionFile>} By path, the least lately wanted first. */
  #files = new Map();

  /**
   * @param {URL} base the gateway's `/world/`
   * @param {World} [older] what it holds is not fetched again, as a file is named after its content
   */
  static async load(base, older) {
    /** @param {string} path */
    const json = async (path) => (await get(new URL(path, base))).json();
    /** @type {Manifest} */
    const manifest = await json("manifest.json");
    const [definitions, atlas] = await Promise.all([
      manifest.definitions === older?.manifest.definitions
        ? older.definitions
        : json(manifest.definitions),
      manifest.atlas &&
        (manifest.atlas === older?.manifest.atlas ? older.#atlasFile : json(manifest.atlas)),
    ]);
    const world = new World(base, manifest, definitions, atlas || undefined);
    if (older) world.#inherit(older);
    return world;
  }

  /**
   * @param {URL} base
   * @param {Manifest} manifest
   * @param {Definitions} definitions
   * @param {AtlasFile} [atlas]
   */
  constructor(base, manifest, definitions, atlas) {
    this.#base = base;
    this.#atlasFile = atlas;
    this.manifest = manifest;
    this.definitions = definitions;
    /** Of a region, in tiles. */
    this.width = manifest.region_size[0];
    this.height = manifest.region_size[1];
    this.#entries = new Map(manifest.regions.map((r) => [cellKey(r.plane, r.column, r.row), r]));
    // Node has no images.
    if (atlas && "Image" in globalThis) this.atlas = new Atlas(base, atlas, () => this.revision++);
  }

  /**
   * Fetches the region of `tile` and the eight round it, so a walker has a whole region's width in
   * which to get the next. Of the images, it fetches only those that are a few steps from being seen.
   * Call it often: it also retries what failed.
   * @param {Tile} tile
   */
  prefetch({ plane, x, y }) {
    for (const south of [0, -1, 1]) {
      for (const east of [0, -1, 1]) {
        const entry = this.entry(plane, x + east * this.width, y + south * this.height);
        if (entry) this.#want(entry.file);
      }
    }
    const key = `${plane} ${x} ${y} ${this.revision}`;
    if (this.atlas && key !== this.#prefetched) this.#prefetchImages(this.atlas, { plane, x, y });
    this.#prefetched = key;
  }

  /**
   * Prefetches, and ends when each file has arrived or failed.
   * @param {Tile} tile
   */
  async preload(tile) {
    this.prefetch(tile);
    await Promise.all([...this.#files.values()].map(({ arrival }) => arrival));
    this.prefetch(tile);
    await this.atlas?.settled();
  }

  /**
   * Whether every region within `reach` tiles has arrived.
   * @param {Tile} tile
   * @param {number} reach less than half a region
   */
  isLoaded({ plane, x, y }, reach) {
    /** @type {(x: number, y: number) => unknown} */
    const has = (x, y) => !this.entry(plane, x, y) || this.region(plane, x, y);
    return [x - reach, x + reach].every((x) => has(x, y - reach) && has(x, y + reach));
  }

  /** @type {(plane: number, x: number, y: number) => RegionEntry | undefined} */
  entry(plane, x, y) {
    if (x < 0 || y < 0) return undefined;
    return this.#entries.get(
      cellKey(plane, Math.floor(x / this.width), Math.floor(y / this.height)),
    );
  }

  /** @type {(plane: number, x: number, y: number) => Region | undefined} */
  region(plane, x, y) {
    const entry = this.entry(plane, x, y);
    return entry && this.#files.get(entry.file)?.region;
  }

  /**
   * Where a tile comes in its region's lists.
   * @type {(x: number, y: number) => number}
   */
  index(x, y) {
    return (y % this.height) * this.width + (x % this.width);
  }

  /** @type {(plane: number, x: number, y: number) => number} */
  terrain(plane, x, y) {
    const live = this.liveTiles.at(plane, x, y);
    return live?.terrain ?? this.region(plane, x, y)?.terrain[this.index(x, y)] ?? Terrain.WALL;
  }

  /** @type {(plane: number, x: number, y: number) => number} */
  ground(plane, x, y) {
    const live = this.liveTiles.at(plane, x, y);
    return live?.ground ?? this.region(plane, x, y)?.ground[this.index(x, y)] ?? 0;
  }

  /** @type {(plane: number, x: number, y: number) => number} */
  feature(plane, x, y) {
    const live = this.liveTiles.at(plane, x, y);
    return live?.feature ?? this.region(plane, x, y)?.features[this.index(x, y)] ?? 0;
  }

  /**
   * The keys of the last named zone that holds `tile`, or else the name of its region.
   * @param {Tile} tile
   * @returns {Definition}
   */
  placeAt({ plane, x, y }) {
    const zone = this.manifest.zones.findLast(({ area: { corner, width, height }, properties }) => {
      const [east, south] = [x - corner.x, y - corner.y];
      const inside = east >= 0 && east < width && south >= 0 && south < height;
      return inside && corner.plane === plane && properties.name;
    });
    return zone?.properties ?? { name: this.entry(plane, x, y)?.name ?? "" };
  }

  /** @returns {Promise<number[]>} each region's shard by region id, 0 for none */
  async owners() {
    return (await get(new URL("owners.json", this.#base))).json();
  }

  /** @type {(atlas: Atlas, tile: Tile) => void} */
  #prefetchImages(atlas, { plane, x, y }) {
    const [across, along] = this.manifest.window_size.map((tiles) => (tiles >> 1) + IMAGES_AHEAD);
    const wanted = new Set();
    for (let row = y - along; row <= y + along; row++) {
      for (let column = x - across; column <= x + across; column++) {
        const [region, index] = [this.region(plane, column, row), this.index(column, row)];
        for (const layer of region?.layers ?? []) wanted.add(layer.graphics[index]);
        const scenery = region?.scenery.get(index);
        if (scenery)
          wanted.add(Number.parseInt(this.definitions.objects[scenery]?.grhindex ?? "", 10));
      }
    }
    for (const entry of wanted) atlas.prefetch(entry);
  }

  /** @param {World} older */
  #inherit(older) {
    if (older.atlas) this.atlas?.inherit(older.atlas);
    const listed = new Set(this.manifest.regions.map(({ file }) => file));
    for (const [path, { region }] of older.#files) {
      if (!region || !listed.has(path)) continue;
      this.#files.set(path, { region, retryAt: Number.POSITIVE_INFINITY });
    }
  }

  /** @param {string} path */
  #want(path) {
    const file = this.#files.get(path) ?? { retryAt: 0 };
    this.#files.delete(path);
    this.#files.set(path, file);
    if (this.#files.size > KEPT_REGIONS) this.#files.delete([...this.#files.keys()][0]);
    if (performance.now() < file.retryAt) return;

    file.retryAt = Number.POSITIVE_INFINITY;
    file.arrival = get(new URL(path, this.#base))
      .then(async (response) => {
        file.region = decodeRegion(new Uint8Array(await response.arrayBuffer()));
        this.revision++;
      })
      .catch((error) => {
        console.warn(`${path}: ${error}`);
        file.retryAt = performance.now() + RETRY_MS;
      });
  }
}

/** @param {URL} url */
async function get(url) {
  const response = await fetch(url, { signal: AbortSignal.timeout(FETCH_LIMIT_MS) });
  if (!response.ok) throw new Error(`${url} answered ${response.status}`);
  return response;
}

/** @type {(plane: number, column: number, row: number) => number} */
function cellKey(plane, column, row) {
  return (plane * 2 ** 16 + row) * 2 ** 16 + column;
}
