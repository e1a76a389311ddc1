// A world's own art, in the order that docs/world-files.md gives.

/** @import {Atlas} from "../pampa/atlas.js" */
/** @import {Layer} from "../pampa/region.js" */
/** @import {World} from "../pampa/world.js" */
/** @import {Camera} from "./camera.js" */

import { Level } from "../pampa/region.js";
import { numberOf } from "./rules.js";

/** Tiles beyond the window that are searched for graphics which reach into it. */
const LONGEST_REACH = 16;

/** The layers in sight during one frame. */
export class Layers {
  /** @type {{layer: Layer, left: number, top: number}[]} With the corner of each one's region. */
  #layers = [];

  /**
   * @param {CanvasRenderingContext2D} context
   * @param {Camera} camera
   * @param {World} world
   * @param {Atlas} atlas
   * @param {number} now
   */
  constructor(context, camera, world, atlas, now) {
    this.now = now;
    this.context = context;
    this.camera = camera;
    this.world = world;
    this.atlas = atlas;
    this.margin = Math.min(atlas.reach, LONGEST_REACH);
    const { west, north, east, south } = camera.span(this.margin);
    for (
      let top = Math.floor(north / world.height) * world.height;
      top <= south;
      top += world.height
    ) {
      for (
        let left = Math.floor(west / world.width) * world.width;
        left <= east;
        left += world.width
      ) {
        const layers = world.region(camera.plane, left, top)?.layers ?? [];
        this.#layers.push(...layers.map((layer) => ({ layer, left, top })));
      }
    }
    this.#layers.sort((a, b) => a.layer.number - b.layer.number);
  }

  /**
   * @param {number} level
   * @param {number} [row] to draw that row alone
   */
  draw(level, row) {
    const { context, camera, world } = this;
    const { west, north, east, south } = camera.span(this.margin);
    for (const { layer, left, top } of this.#layers) {
      if (layer.level !== level) continue;
      context.globalAlpha = 1 - layer.transparency / 100;
      const [lastX, lastY] = [
        Math.min(east, left + world.width - 1),
        Math.min(row ?? south, top + world.height - 1),
      ];
      for (let y = Math.max(row ?? north, top); y <= lastY; y++) {
        for (let x = Math.max(west, left); x <= lastX; x++) {
          const entry = layer.graphics[world.index(x, y)];
          if (entry && !this.#isReplaced(level, x, y)) this.drawGraphic(entry, x, y);
        }
      }
    }
    context.globalAlpha = 1;
  }

  /** @type {(definition: number, x: number, y: number) => boolean} Whether the atlas had it. */
  drawObject(definition, x, y) {
    return this.drawGraphic(this.#graphicOf(definition), x, y);
  }

  /** @type {(entry: number, x: number, y: number) => boolean} Whether the atlas had it. */
  drawGraphic(entry, x, y) {
    const { context, camera } = this;
    // Or the margin would fetch images that are far from being seen.
    if (!camera.shows({ x, y }, 1 + this.atlas.reachOf(entry))) return this.atlas.has(entry);
    return this.atlas.draw(context, entry, camera.toX(x), camera.toY(y), camera.size, this.now);
  }

  /** @type {(x: number, y: number) => number | undefined} */
  sceneryAt(x, y) {
    return this.world.region(this.camera.plane, x, y)?.scenery.get(this.world.index(x, y));
  }

  /** Whether the atlas has the ground of every tile in the window. */
  coversGround() {
    const { west, north, east, south } = this.camera.span(0);
    for (let y = north; y <= south; y++) {
      for (let x = west; x <= east; x++) {
        if (
          this.#isReplaced(Level.BELOW, x, y) ||
          !this.#entries(x, y).some(
            ([level, entry]) => level === Level.BELOW && this.atlas.has(entry),
          )
        )
          return false;
      }
    }
    return true;
  }

  /** @type {(x: number, y: number) => boolean} Whether it has what the map puts on a tile. */
  coversFeature(x, y) {
    const [entries, scenery] = [this.#entries(x, y), this.sceneryAt(x, y)];
    if (scenery) entries.push([Level.AMONG, this.#graphicOf(scenery)]);
    const standing = entries.filter(([level]) => level !== Level.BELOW);
    return (standing.length > 0 ? standing : entries).some(([, entry]) => this.atlas.has(entry));
  }

  /** @type {(level: number, x: number, y: number) => boolean} By a live tile. */
  #isReplaced(level, x, y) {
    const live = this.world.liveTiles.at(this.camera.plane, x, y);
    if (level === Level.BELOW) return live?.ground !== undefined;
    return level === Level.AMONG && live !== undefined;
  }

  /** @type {(x: number, y: number) => number[][]} The level and entry of each graphic on a tile. */
  #entries(x, y) {
    const [layers, index] = [
      this.world.region(this.camera.plane, x, y)?.layers ?? [],
      this.world.index(x, y),
    ];
    return layers
      .filter((layer) => layer.graphics[index])
      .map((layer) => [layer.level, layer.graphics[index]]);
  }

  /** @param {number} definition */
  #graphicOf(definition) {
    return numberOf(this.world.definitions.objects[definition], "grhindex");
  }
}
