// The ground, painted a chunk at a time with soft edges between its kinds.

/** @import {World} from "../pampa/world.js" */

import { Ground } from "../pampa/region.js";
import { darker, hash, newCanvas, Pen, UNITS } from "./pen.js";
import { GROUND_COLOURS, PATTERN_TILES, paintPattern } from "./textures.js";

/** A chunk's side in tiles. It equals a pattern's, so patterns line up from chunk to chunk. */
const CHUNK = PATTERN_TILES;
const KEPT_CHUNKS = 36;
/** Tiles beyond the window that are painted before they show. */
const AHEAD = 2;
/** Tiles beyond a chunk whose ground shapes its picture. */
const FRINGE = 2;
const SURVEYED = CHUNK + 2 * FRINGE;

/** Each kind laps over those before it. */
const STACK = [
  ...[Ground.WATER, Ground.SHALLOWS, Ground.LAVA, Ground.SAND, Ground.ROAD, Ground.DIRT],
  ...[Ground.CAVE, Ground.FIELD, Ground.PAVING, Ground.GRASS, Ground.FOREST, Ground.SNOW],
];
const FIRST_LAND = STACK.indexOf(Ground.SAND);
/** Kinds with square edges, and what lies beneath each. */
const BUILT = new Map([
  [Ground.BRIDGE, Ground.SHALLOWS],
  [Ground.BOARDS, Ground.ROAD],
  [Ground.VOID, Ground.CAVE],
]);

/**
 * @typedef {object} Chunk
 * @property {HTMLCanvasElement} land
 * @property {HTMLCanvasElement} [surf]
 * @property {number[]} kinds the ground that it was painted from, with its fringe
 * @property {string} revision of the world and its live tiles, when `kinds` was last known to hold
 */
/** @typedef {(x: number, y: number) => boolean} Mask Of tiles counted from a chunk's corner. */

export class GroundPainter {
  /** @type {Map<string, Chunk>} The least lately drawn first. */
  #chunks = new Map();
  /** @type {Map<number, CanvasPattern>} */
  #patterns = new Map();

  /**
   * @param {World} world
   * @param {number} size of a tile, in pixels
   */
  constructor(world, size) {
    this.world = world;
    this.size = size;
  }

  /**
   * Fills a canvas.
   * @param {CanvasRenderingContext2D} context
   * @param {number} plane
   * @param {number} left of the canvas, in pixels from the plane's corner
   * @param {number} top
   * @param {number} now
   */
  draw(context, plane, left, top, now) {
    const side = CHUNK * this.size;
    const { width, height } = context.canvas;
    for (let row = Math.floor(top / side); row * side < top + height; row++) {
      for (let column = Math.floor(left / side); column * side < left + width; column++) {
        const chunk = this.#chunk(plane, column * CHUNK, row * CHUNK);
        if (chunk) context.drawImage(chunk.land, column * side - left, row * side - top);
        if (!chunk?.surf) continue;
        context.globalAlpha = 0.3 + 0.3 * Math.sin(now / 600);
        context.drawImage(chunk.surf, column * side - left, row * side - top);
        context.globalAlpha = 1;
      }
    }
    this.#paintAhead(plane, left, top, width, height);
  }

  /**
   * Paints one chunk just outside the window, so that a whole row never falls due in one frame.
   * @type {(plane: number, left: number, top: number, width: number, height: number) => void}
   */
  #paintAhead(plane, left, top, width, height) {
    const [side, margin] = [CHUNK * this.size, AHEAD * this.size];
    for (let row = Math.floor((top - margin) / side); row * side < top + height + margin; row++) {
      for (
        let column = Math.floor((left - margin) / side);
        column * side < left + width + margin;
        column++
      ) {
        const [x, y] = [column * CHUNK, row * CHUNK];
        if (!this.#chunks.has(`${plane} ${x} ${y}`) && this.#chunk(plane, x, y)) return;
      }
    }
  }

  /** @type {(plane: number, x: number, y: number) => Chunk | undefined} */
  #chunk(plane, x, y) {
    if (!this.world.isLoaded({ plane, x: x + CHUNK / 2, y: y + CHUNK / 2 }, CHUNK)) return;
    const key = `${plane} ${x} ${y}`;
    const revision = `${this.world.manifest.version} ${this.world.liveTiles.revision}`;
    let chunk = this.#chunks.get(key);
    if (chunk?.revision !== revision) {
      // Painting is slow, and most changes are elsewhere or leave the ground as it is.
      const kinds = this.#survey(plane, x, y);
      const pictures = chunk?.kinds.every((kind, index) => kind === kinds[index])
        ? chunk
        : this.#paint(x, y, kinds);
      chunk = { ...pictures, kinds, revision };
    }
    this.#chunks.delete(key);
    this.#chunks.set(key, chunk);
    if (this.#chunks.size > KEPT_CHUNKS) this.#chunks.delete([...this.#chunks.keys()][0]);
    return chunk;
  }

  /** @type {(plane: number, left: number, top: number) => number[]} */
  #survey(plane, left, top) {
    return Array.from({ length: SURVEYED ** 2 }, (_, index) =>
      this.world.ground(
        plane,
        left - FRINGE + (index % SURVEYED),
        top - FRINGE + Math.floor(index / SURVEYED),
      ),
    );
  }

  /** @type {(left: number, top: number, kinds: number[]) => Pick<Chunk, "land" | "surf">} */
  #paint(left, top, kinds) {
    /** @type {(x: number, y: number) => number} */
    const ground = (x, y) => kinds[indexOf(x, y)];
    const ranks = kinds.map((kind) => STACK.indexOf(BUILT.get(kind) ?? kind));
    /** @type {(x: number, y: number) => number} */
    const rank = (x, y) => ranks[indexOf(x, y)];
    /** @type {(covers: Mask, matters: Mask) => ReturnType<typeof contour>} */
    const outline = (covers, matters) => contour(left, top, covers, matters);

    const pen = this.#newPen();
    const shore = outline(
      (x, y) => rank(x, y) >= FIRST_LAND,
      (x, y) => rank(x, y) < STACK.indexOf(Ground.LAVA),
    );
    for (const [level, kind] of STACK.entries()) {
      if (level === FIRST_LAND) paintShore(pen, shore.edge);
      if (!ranks.includes(level)) continue;
      const { area, edge } = outline(
        (x, y) => rank(x, y) >= level,
        (x, y) => rank(x, y) === level,
      );
      const colour = GROUND_COLOURS[kind];
      const soft = kind === Ground.SHALLOWS ? [44, 32, 20, 10] : [11, 6];
      for (const width of soft) pen.line(edge, `${colour}44`, width);
      if (level > FIRST_LAND && kind !== Ground.FOREST) {
        pen.at({ y: 0.8 }, () => pen.line(edge, `${darker(colour, 0.3)}aa`, 2));
      }
      this.#fill(pen, area, kind);
    }
    tint(pen, left, top);
    for (const kind of BUILT.keys()) this.#paintBuilt(pen, kind, (x, y) => ground(x, y) === kind);
    const surf = shore.found ? this.#paintSurf(shore, ground) : undefined;
    return { land: pen.context.canvas, surf };
  }

  /** @type {(pen: Pen, kind: number, is: Mask) => void} */
  #paintBuilt(pen, kind, is) {
    const area = squares(is);
    if (!area) return;
    if (kind === Ground.BRIDGE) pen.at({ y: 4 }, () => pen.flat(area, "#14204455"));
    pen.line(area, darker(GROUND_COLOURS[kind], 0.55), 2.5);
    this.#fill(pen, area, kind);
  }

  /** @type {(shore: {area: Path2D, edge: Path2D}, ground: (x: number, y: number) => number) => HTMLCanvasElement} */
  #paintSurf({ area, edge }, ground) {
    const pen = this.#newPen();
    pen.line(edge, "#ffffff", 21);
    pen.context.globalCompositeOperation = "destination-out";
    pen.line(edge, "#000000", 18);
    pen.flat(area, "#000000");
    pen.flat(squares((x, y) => BUILT.has(ground(x, y))) ?? "", "#000000");
    return pen.context.canvas;
  }

  /** @type {(pen: Pen, area: Path2D, kind: number) => void} */
  #fill({ context }, area, kind) {
    const pattern = this.#patterns.get(kind) ?? paintPattern(kind, this.size);
    this.#patterns.set(kind, pattern);
    pattern.setTransform(context.getTransform().inverse());
    context.fillStyle = pattern;
    context.fill(area);
  }

  #newPen() {
    const context = newCanvas(CHUNK * this.size, CHUNK * this.size);
    context.scale(this.size / UNITS, this.size / UNITS);
    return new Pen(context);
  }
}

/** @type {(x: number, y: number) => number} In a chunk's `kinds`, of a tile counted from its corner. */
function indexOf(x, y) {
  return (y + FRINGE) * SURVEYED + x + FRINGE;
}

/** @type {(pen: Pen, edge: Path2D) => void} */
function paintShore(pen, edge) {
  pen.line(edge, "#8fdbe055", 26);
  pen.line(edge, "#f2fcffcc", 11);
  pen.line(edge, "#cdb67e", 7);
}

/**
 * Broad patches of sun and shade, which hide the patterns' repeats.
 * @type {(pen: Pen, left: number, top: number) => void}
 */
function tint({ context }, left, top) {
  const [step, samples] = [4, CHUNK / 4 + 2];
  const small = newCanvas(samples, samples);
  for (let y = 0; y < samples; y++) {
    for (let x = 0; x < samples; x++) {
      const light = hash(left / step + x, top / step + y, 20) - 0.5;
      small.fillStyle =
        light > 0 ? `rgb(255 240 150 / ${light * 0.2})` : `rgb(20 60 40 / ${-light * 0.13})`;
      small.fillRect(x, y, 1, 1);
    }
  }
  const pitch = step * UNITS;
  context.drawImage(small.canvas, -pitch, -pitch, samples * pitch, samples * pitch);
}

/** @param {Mask} is */
function squares(is) {
  let path = "";
  for (let y = -1; y <= CHUNK; y++) {
    for (let x = -1; x <= CHUNK; x++) {
      if (is(x, y)) path += `M${x * UNITS} ${y * UNITS}h${UNITS}v${UNITS}h${-UNITS}z`;
    }
  }
  return path ? new Path2D(path) : undefined;
}

/**
 * Marching squares between the tiles' centres, with curved and slightly uneven edges.
 * @param {number} left of the chunk, in tiles
 * @param {number} top
 * @param {Mask} covers the tiles inside the outline
 * @param {Mask} matters squares that touch none of these tiles are left out
 */
function contour(left, top, covers, matters) {
  const [area, edge] = [new Path2D(), new Path2D()];
  let found = false;
  /** @type {(a: number[], b: number[]) => [number, number]} */
  const between = ([ax, ay], [bx, by]) => {
    const shift = (hash(2 * left + ax + bx, 2 * top + ay + by, 21) - 0.5) * 0.3;
    const [x, y] = [(ax + bx + 1) / 2, (ay + by + 1) / 2];
    return ax === bx ? [x * UNITS, (y + shift) * UNITS] : [(x + shift) * UNITS, y * UNITS];
  };
  for (let y = -1; y <= CHUNK + 1; y++) {
    for (let x = -1; x <= CHUNK + 1; x++) {
      const corners = [
        [x - 1, y - 1],
        [x, y - 1],
        [x, y],
        [x - 1, y],
      ];
      const inside = corners.map(([x, y]) => covers(x, y));
      const first = inside.indexOf(true);
      if (first < 0 || !corners.some(([x, y]) => matters(x, y))) continue;

      const piece = new Path2D();
      let exit = [0, 0];
      for (let turn = first; turn < first + 4; turn++) {
        const [here, next] = [turn % 4, (turn + 1) % 4];
        if (inside[here])
          piece.lineTo((corners[here][0] + 0.5) * UNITS, (corners[here][1] + 0.5) * UNITS);
        if (inside[here] === inside[next]) continue;
        const crossing = between(corners[here], corners[next]);
        if (inside[here]) {
          exit = crossing;
          piece.lineTo(...crossing);
          continue;
        }
        const [bendX, bendY] = [x, y].map(
          (at, axis) => (at * UNITS + (exit[axis] + crossing[axis]) / 2) / 2,
        );
        edge.moveTo(exit[0], exit[1]);
        for (const path of [piece, edge]) path.quadraticCurveTo(bendX, bendY, ...crossing);
        found = true;
      }
      area.addPath(piece);
    }
  }
  return { area, edge, found };
}
