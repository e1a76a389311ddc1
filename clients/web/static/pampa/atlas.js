/** @import {Region} from "./region.js" */

/**
 * @typedef {{image: string, x: number, y: number, width: number, height: number, left: number,
 *   top: number}} Graphic
 * @typedef {{tile_size: number[], graphics: Record<number, Graphic | undefined>}} AtlasFile
 */

const [FLIP_X, FLIP_Y, FLIP_DIAGONAL] = [0x80000000, 0x40000000, 0x20000000];
const NUMBER = 0x1fffffff;
const RETRY_MS = 2000;

/** A world's own art: a studio's atlas, or the tilesets of a Tiled map. */
export class Atlas {
  /** How many tiles the largest graphic reaches beyond its own. */
  reach = 0;
  #base;
  #graphics;
  #loaded;
  /** @type {Map<string, HTMLImageElement>} */
  #images = new Map();
  /** @type {Set<Promise<unknown>>} One for each image that is on its way. */
  #arrivals = new Set();

  /**
   * @param {URL} base
   * @param {AtlasFile} file
   * @param {() => void} loaded called for each image that arrives
   */
  constructor(base, file, loaded) {
    this.#base = base;
    this.#graphics = file.graphics;
    this.#loaded = loaded;
    this.tileWidth = file.tile_size[0];
    this.tileHeight = file.tile_size[1];
    for (const { left, top, width, height } of /** @type {Graphic[]} */ (
      Object.values(file.graphics)
    )) {
      const across = Math.max(-left, left + width - this.tileWidth) / this.tileWidth;
      const along = Math.max(-top, top + height - this.tileHeight) / this.tileHeight;
      this.reach = Math.max(this.reach, Math.ceil(across), Math.ceil(along));
    }
  }

  /** @param {Atlas} older whose images it need not fetch again */
  inherit(older) {
    for (const graphic of Object.values(this.#graphics)) {
      const image = graphic && older.#images.get(graphic.image);
      if (graphic && image?.complete && image.naturalWidth) this.#images.set(graphic.image, image);
    }
  }

  /** Ends when each image that is on its way has arrived or failed. */
  async settled() {
    await Promise.all(this.#arrivals);
  }

  /** @param {number} entry a graphic number, with or without flips */
  has(entry) {
    return entry !== 0 && (entry & NUMBER) in this.#graphics;
  }

  /** @param {Region} region */
  prefetch(region) {
    for (const entry of new Set(region.layers.flatMap((layer) => layer.graphics))) {
      const graphic = this.#graphics[entry & NUMBER];
      if (graphic) this.#image(graphic.image);
    }
  }

  /**
   * @param {CanvasRenderingContext2D} context
   * @param {number} entry a graphic number, with or without flips
   * @param {number} left of the tile, in pixels
   * @param {number} top
   * @param {number} size of a tile, in pixels
   * @returns {boolean} whether there was something to draw
   */
  draw(context, entry, left, top, size) {
    const graphic = this.#graphics[entry & NUMBER];
    const image = graphic && this.#image(graphic.image);
    if (!graphic || !image?.complete || !image.naturalWidth) return false;

    const [scaleX, scaleY] = [size / this.tileWidth, size / this.tileHeight];
    const { x, y, width, height } = graphic;
    const [w, h] = [width * scaleX, height * scaleY];
    const [toX, toY] = [left + graphic.left * scaleX, top + graphic.top * scaleY];
    // Smoothing would bleed the neighbouring graphic into this one's edge.
    context.imageSmoothingEnabled = false;
    if (entry <= NUMBER) {
      context.drawImage(image, x, y, width, height, toX, toY, w, h);
    } else {
      context.save();
      context.translate(toX + w / 2, toY + h / 2);
      context.scale(entry & FLIP_X ? -w : w, entry & FLIP_Y ? -h : h);
      if (entry & FLIP_DIAGONAL) context.transform(0, 1, 1, 0, 0, 0);
      context.drawImage(image, x, y, width, height, -0.5, -0.5, 1, 1);
      context.restore();
    }
    context.imageSmoothingEnabled = true;
    return true;
  }

  /** @param {string} path */
  #image(path) {
    return this.#images.get(path) ?? this.#fetch(path);
  }

  /** @param {string} path */
  #fetch(path) {
    const image = new Image();
    image.crossOrigin = "anonymous";
    image.onload = this.#loaded;
    image.onerror = () =>
      setTimeout(() => {
        this.#images.delete(path);
        this.#loaded();
      }, RETRY_MS);
    const arrival = new Promise((resolve) => {
      for (const end of ["load", "error"]) image.addEventListener(end, resolve);
    });
    this.#arrivals.add(arrival);
    arrival.then(() => this.#arrivals.delete(arrival));
    image.src = new URL(path, this.#base).href;
    this.#images.set(path, image);
    return image;
  }
}
