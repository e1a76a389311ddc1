// The one style that all the art shares: flat colours, a shaded side and a dark outline.

/** A tile measures this many of the units that sprites are drawn in. */
export const UNITS = 32;
const INK = "#241a2b";

/**
 * @param {string} from as `#rrggbb`
 * @param {string} to
 * @param {number} share of `to`
 */
export function mix(from, to, share) {
  const channels = [1, 3, 5].map((at) => {
    const [a, b] = [from, to].map((colour) => Number.parseInt(colour.slice(at, at + 2), 16));
    return Math.round(a + (b - a) * share);
  });
  return `#${channels.map((channel) => channel.toString(16).padStart(2, "0")).join("")}`;
}

/** @type {(colour: string, share?: number) => string} */
export const darker = (colour, share = 0.22) => mix(colour, INK, share);
/** @type {(colour: string, share?: number) => string} */
export const lighter = (colour, share = 0.25) => mix(colour, "#fffbe6", share);

/**
 * Between 0 and 1, and always the same for the same integers.
 * @type {(x: number, y?: number, seed?: number) => number}
 */
export function hash(x, y = 0, seed = 0) {
  let bits = Math.imul(x, 0x27d4eb2d) ^ Math.imul(y, 0x165667b1) ^ Math.imul(seed + 1, 0x9e3779b1);
  bits = Math.imul(bits ^ (bits >>> 15), 0x85ebca6b);
  bits = Math.imul(bits ^ (bits >>> 13), 0xc2b2ae35);
  return ((bits ^ (bits >>> 16)) >>> 0) / 2 ** 32;
}

/**
 * @template T
 * @param {readonly T[]} choices
 * @param {number} chance between 0 and 1
 */
export function pick(choices, chance) {
  return choices[Math.floor(chance * choices.length)];
}

/** @type {(width: number, height: number) => CanvasRenderingContext2D} */
export function newCanvas(width, height) {
  const canvas = Object.assign(document.createElement("canvas"), { width, height });
  return /** @type {CanvasRenderingContext2D} */ (canvas.getContext("2d"));
}

/** @type {(x: number, y: number, rx: number, ry?: number) => string} An ellipse as path data. */
export const ellipse = (x, y, rx, ry = rx) =>
  `M${x - rx} ${y}a${rx} ${ry} 0 1 0 ${2 * rx} 0a${rx} ${ry} 0 1 0 ${-2 * rx} 0z`;

/** Shapes are SVG path data, and colours `#rrggbb`. */
export class Pen {
  /** @param {CanvasRenderingContext2D} context */
  constructor(context) {
    this.context = context;
    context.lineJoin = "round";
    context.lineCap = "round";
  }

  /**
   * An outlined shape, in shade along its lower right.
   * @type {(shape: string | Path2D, colour: string, shade?: number) => void}
   */
  solid(shape, colour, shade = 1.6) {
    const [context, path] = [this.context, new Path2D(shape)];
    this.line(path, darker(colour, 0.72), 1.7);
    this.flat(path, darker(colour));
    context.save();
    context.clip(path);
    context.translate(-shade * 0.6, -shade);
    this.flat(path, colour);
    context.restore();
  }

  /** @type {(x: number, y: number, rx: number, ry: number, colour: string) => void} */
  oval(x, y, rx, ry, colour) {
    this.solid(ellipse(x, y, rx, ry), colour, Math.min(rx, ry) * 0.3);
  }

  /** @type {(x: number, y: number, w: number, h: number, colour: string, round?: number) => void} */
  box(x, y, w, h, colour, round = 1) {
    const path = new Path2D();
    path.roundRect(x, y, w, h, round);
    this.solid(path, colour, Math.min(1.6, w / 4, h / 4));
  }

  /**
   * An outlined stroke, such as a leg or a pole.
   * @type {(shape: string, colour: string, width: number) => void}
   */
  limb(shape, colour, width) {
    this.line(shape, darker(colour, 0.72), width + 1.6);
    this.line(shape, colour, width);
  }

  /** @type {(shape: string | Path2D, colour: string) => void} */
  flat(shape, colour) {
    this.context.fillStyle = colour;
    this.context.fill(new Path2D(shape));
  }

  /** @type {(x: number, y: number, rx: number, ry: number, colour: string) => void} */
  spot(x, y, rx, ry, colour) {
    this.flat(ellipse(x, y, rx, ry), colour);
  }

  /** @type {(x: number, y: number, w: number, h: number, colour: string) => void} */
  rect(x, y, w, h, colour) {
    this.context.fillStyle = colour;
    this.context.fillRect(x, y, w, h);
  }

  /** @type {(shape: string | Path2D, colour: string, width?: number) => void} */
  line(shape, colour, width = 1) {
    this.context.strokeStyle = colour;
    this.context.lineWidth = width;
    this.context.stroke(new Path2D(shape));
  }

  /** @type {(x: number, y: number, colour?: string, size?: number) => void} */
  eye(x, y, colour = INK, size = 1) {
    this.spot(x, y, size, size * 1.35, colour);
    this.spot(x - size * 0.3, y - size * 0.5, size * 0.38, size * 0.38, "#ffffff");
  }

  /** @type {(rx: number, ry?: number) => void} */
  shadow(rx, ry = rx * 0.38) {
    this.spot(0, 0, rx, ry, "#14102038");
  }

  /** @type {(x: number, y: number, radius: number, colour: string, strength?: string) => void} */
  glow(x, y, radius, colour, strength = "77") {
    const gradient = this.context.createRadialGradient(x, y, 0, x, y, radius);
    gradient.addColorStop(0, colour + strength);
    gradient.addColorStop(1, `${colour}00`);
    this.context.fillStyle = gradient;
    this.context.fillRect(x - radius, y - radius, 2 * radius, 2 * radius);
  }

  /** @type {(x: number, y: number, size: number, frame: number) => void} */
  flame(x, y, size, frame) {
    const lean = [0, 1.5, 0.4, -1.4][frame % 4];
    const tongue = `M${lean} ${-11 - (frame % 2)}Q6-4 4-1Q0 3-4-1Q-6-4 ${lean} ${-11 - (frame % 2)}z`;
    this.at({ x, y, scale: size }, () => {
      this.flat(tongue, "#f2682a");
      this.at({ scale: 0.62 }, () => this.flat(tongue, "#ffd95a"));
    });
  }

  /**
   * Paints moved, turned by degrees, scaled or mirrored.
   * @param {{x?: number, y?: number, turn?: number, scale?: number, mirror?: boolean}} place
   * @param {() => void} paint
   */
  at({ x = 0, y = 0, turn = 0, scale = 1, mirror = false }, paint) {
    this.context.save();
    this.context.translate(x, y);
    this.context.scale(mirror ? -scale : scale, scale);
    this.context.rotate((turn * Math.PI) / 180);
    paint();
    this.context.restore();
  }

  /** @param {() => void} paint a right half, which is then mirrored */
  both(paint) {
    paint();
    this.at({ mirror: true }, paint);
  }
}
