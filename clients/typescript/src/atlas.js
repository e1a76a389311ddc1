/**
 * @typedef {{image: string, x: number, y: number, width: number, height: number, left: number,
 *   top: number, size?: number[]}} Graphic
 * @typedef {"body" | "head" | "helmet" | "weapon" | "shield"} FigurePart
 * @typedef {{graphics: number[], offset: number[]}} Figure
 * @typedef {object} AtlasFile
 * @property {number[]} tile_size
 * @property {Record<number, Graphic | undefined>} graphics
 * @property {Record<number, number[][] | undefined>} [animations] each frame's graphic and time
 * @property {Partial<Record<FigurePart, Record<number, Figure | undefined>>>} [figures]
 */

const [FLIP_X, FLIP_Y, FLIP_DIAGONAL] = [0x80000000, 0x40000000, 0x20000000];
const NUMBER = 0x1fffffff;
const RETRY_MS = 2000;

/** A world's own art: that of Argentum's client, a studio's atlas, or the tilesets of a Tiled map. */
export class Atlas {
  /** How many tiles the largest graphic reaches beyond its own. */
  reach = 0;
  #base;
  #graphics;
  #animations;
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
    this.#animations = file.animations ?? {};
    this.figures = file.figures ?? {};
    this.#loaded = loaded;
    this.tileWidth = file.tile_size[0];
    this.tileHeight = file.tile_size[1];
    for (const number in file.graphics) this.reach = Math.max(this.reach, this.reachOf(+number));
  }

  /** @param {number} entry How many tiles a graphic reaches beyond its own. */
  reachOf(entry) {
    const graphic = this.#graphics[entry & NUMBER];
    if (!graphic) return 0;
    const [{ left, top }, [width, height]] = [graphic, sizeOf(graphic)];
    const across = Math.max(-left, left + width - this.tileWidth) / this.tileWidth;
    const along = Math.max(-top, top + height - this.tileHeight) / this.tileHeight;
    return Math.ceil(Math.max(across, along));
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

  /**
   * Fetches the images of a graphic, with all its frames.
   * @param {number} entry
   * @returns {boolean} whether it can be drawn yet
   */
  prefetch(entry) {
    for (const [frame] of this.#animations[entry & NUMBER] ?? []) this.#ready(frame);
    return this.#ready(entry & NUMBER) !== undefined;
  }

  /**
   * @param {CanvasRenderingContext2D} context
   * @param {number} entry a graphic number, with or without flips
   * @param {number} left of the tile, in pixels
   * @param {number} top
   * @param {number} size of a tile, in pixels
   * @param {number} [ms] into its animation, if it has one
   * @returns {boolean} whether there was something to draw
   */
  draw(context, entry, left, top, size, ms = 0) {
    const ready = this.#ready(this.frame(entry & NUMBER, ms)) ?? this.#ready(entry & NUMBER);
    if (!ready) return false;

    const [{ graphic, image }, scaleX, scaleY] = [
      ready,
      size / this.tileWidth,
      size / this.tileHeight,
    ];
    const { x, y, width, height } = graphic;
    const [w, h] = [sizeOf(graphic)[0] * scaleX, sizeOf(graphic)[1] * scaleY];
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

  /** @type {(number: number, ms: number) => number} The graphic that shows so long into its loop. */
  frame(number, ms) {
    const frames = this.#animations[number];
    if (!frames) return number;
    let left = ms % frames.reduce((sum, [, time]) => sum + time, 0);
    for (const [graphic, time] of frames) {
      left -= time;
      if (left < 0) return graphic;
    }
    return number;
  }

  /** @param {number} number a graphic, whose image is fetched if it has not come */
  #ready(number) {
    const graphic = this.#graphics[number];
    const image = graphic && (this.#images.get(graphic.image) ?? this.#fetch(graphic.image));
    return graphic && image?.complete && image.naturalWidth ? { graphic, image } : undefined;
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

/** @param {Graphic} graphic */
function sizeOf({ width, height, size }) {
  return size ?? [width, height];
}
