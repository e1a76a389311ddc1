import { newCanvas, Pen, UNITS } from "./pen.js";

/**
 * A picture, drawn in units from the point where it stands on the ground.
 * @typedef {object} Sprite
 * @property {string} key the same for pictures that look the same
 * @property {readonly number[]} bounds left, top, width and height
 * @property {(pen: Pen) => void} paint
 */

/** How far below a tile's top edge things stand, in units. */
export const FOOT = 25;
const KEPT_PIXELS = 24e6;

/** Paints each sprite once, at the screen's own resolution. */
export class Sprites {
  /** @type {Map<string, HTMLCanvasElement>} The least lately painted first. */
  #painted = new Map();
  #pixels = 0;

  /** @param {number} size of a tile, in pixels */
  constructor(size) {
    this.scale = size / UNITS;
  }

  /**
   * @param {CanvasRenderingContext2D} context
   * @param {Sprite} sprite
   * @param {number} left of the tile that it stands on, in pixels
   * @param {number} top
   */
  draw(context, { key, bounds, paint }, left, top) {
    const scale = this.scale;
    // Measured from the tile's corner, so that walls and roofs meet on whole pixels.
    const x = Math.floor((bounds[0] + UNITS / 2) * scale);
    const y = Math.floor((bounds[1] + FOOT) * scale);
    let canvas = this.#painted.get(key);
    if (!canvas) {
      const own = newCanvas(Math.ceil(bounds[2] * scale) + 1, Math.ceil(bounds[3] * scale) + 1);
      own.setTransform(scale, 0, 0, scale, (UNITS / 2) * scale - x, FOOT * scale - y);
      paint(new Pen(own));
      canvas = own.canvas;
      this.#keep(key, canvas);
    }
    context.drawImage(canvas, Math.round(left) + x, Math.round(top) + y);
  }

  /** @type {(key: string, canvas: HTMLCanvasElement) => void} */
  #keep(key, canvas) {
    this.#pixels += canvas.width * canvas.height;
    for (const [oldKey, old] of this.#painted) {
      if (this.#pixels <= KEPT_PIXELS) break;
      this.#pixels -= old.width * old.height;
      this.#painted.delete(oldKey);
    }
    this.#painted.set(key, canvas);
  }
}
