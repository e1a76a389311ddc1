/** @import {Point} from "../pampa/geometry.js" */

/** Which part of a plane a canvas shows, and how large. */
export class Camera {
  /**
   * @param {{width: number, height: number}} canvas
   * @param {number} plane
   * @param {Point} centre a tile, or a place between tiles
   * @param {number} size of a tile, in pixels
   */
  constructor({ width, height }, plane, centre, size) {
    this.plane = plane;
    this.size = size;
    this.width = width;
    this.height = height;
    this.left = Math.round((centre.x + 0.5) * size - width / 2);
    this.top = Math.round((centre.y + 0.5) * size - height / 2);
  }

  /** @param {number} x of a tile */
  toX(x) {
    return x * this.size - this.left;
  }

  /** @param {number} y of a tile */
  toY(y) {
    return y * this.size - this.top;
  }

  /** @type {(x: number, y: number) => Point} The tile under a pixel. */
  tileAt(x, y) {
    return {
      x: Math.floor((x + this.left) / this.size),
      y: Math.floor((y + this.top) / this.size),
    };
  }

  /**
   * The first and last tiles shown, and `margin` more on every side.
   * @param {number} margin
   */
  span(margin) {
    const [first, last] = [this.tileAt(0, 0), this.tileAt(this.width - 1, this.height - 1)];
    return {
      west: first.x - margin,
      north: first.y - margin,
      east: last.x + margin,
      south: last.y + margin,
    };
  }

  /** @type {(point: Point, margin: number) => boolean} */
  shows({ x, y }, margin) {
    const { west, north, east, south } = this.span(margin);
    return x >= west && x <= east && y >= north && y <= south;
  }
}
