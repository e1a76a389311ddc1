// The view from above that shows how the world is shared out, and what this client holds of it.

/** @import {Client} from "../pampa/client.js" */
/** @import {Cell} from "../pampa/geometry.js" */
/** @import {World} from "../pampa/world.js" */
/** @import {Actors} from "./actors.js" */
/** @import {Key} from "./text.js" */

import { CUTS, subregionOf, subregionStart } from "../pampa/geometry.js";
import { Kind } from "../pampa/messages.js";
import { Camera } from "./camera.js";
import { boundsOf, dot, drawChart, KIND_COLOURS, OWN_COLOUR, regionsIn } from "./chart.js";
import { byId, element } from "./dom.js";
import { setFont, write } from "./labels.js";
import { t } from "./text.js";

/** The height shown, in regions. The prefetched regions must cover it. */
const HEIGHT = 1.4;
const ZOOM_MS = 500;
const TRACE_MS = 2500;
const OWNERS_MS = 1500;
const SHARD_COLOURS = ["#ff6fb0", "#4fa8ff", "#ffb03c", "#3fe0c0", "#b08cff", "#c8e84a", "#ff7058"];
const [ENTERED, FREED, VIEW] = ["#7dff8a", "#ff4d5e", "#ffffff"];

/** @type {[glyph: string, colour: string, Key][]} */
const MARKS = [
  ["▦", VIEW, "markView"],
  ["▭", OWN_COLOUR, "markWindow"],
  ["┃", SHARD_COLOURS[1], "markBorder"],
  ["●", KIND_COLOURS[Kind.CHARACTER], "markPlayer"],
  ["●", KIND_COLOURS[Kind.CREATURE], "markCreature"],
  ["•", KIND_COLOURS[Kind.ITEM], "markItem"],
  ["◯", ENTERED, "markEntered"],
  ["✕", FREED, "markFreed"],
];

export class Machinery {
  open = false;
  /** From 0, the game window, to 1. */
  zoom = 0;
  /** @type {number[]} */
  owners = [];
  #client;
  /** @type {{x: number, y: number, entered: boolean, since: number}[]} */
  #traces = [];
  #counts = { entered: 0, freed: 0 };
  #askAt = 0;
  #sample = { at: 0, bytes: 0, rate: 0 };

  /** @param {Client} client */
  constructor(client) {
    this.#client = client;
    client.view.on("entered", (entity) => this.#trace(entity, true));
    client.view.on("freed", (entity) => this.#trace(entity, false));
  }

  toggle() {
    this.open = !this.open;
    byId("legend").hidden = !this.open;
    byId("open-machinery").ariaPressed = `${this.open}`;
  }

  /** @type {(ms: number, now: number) => void} */
  advance(ms, now) {
    this.zoom = Math.max(0, Math.min(1, this.zoom + (this.open ? ms : -ms) / ZOOM_MS));
    this.#traces = this.#traces.filter(({ since }) => now - since < TRACE_MS);
    if (!this.open || now < this.#askAt) return;
    this.#askAt = now + OWNERS_MS;
    this.#client.world?.owners().then(
      (owners) => {
        this.owners = owners;
      },
      (error) => console.warn(`owners.json: ${error}`),
    );
  }

  /**
   * The size of a tile at this point of the zoom.
   * @type {(window: Camera, world: World) => number}
   */
  tileSize(window, world) {
    const eased = this.zoom ** 2 * (3 - 2 * this.zoom);
    return window.size * (window.height / (HEIGHT * world.height) / window.size) ** eased;
  }

  /** @type {(context: CanvasRenderingContext2D, camera: Camera, world: World, actors: Actors, now: number) => void} */
  draw(context, camera, world, { all, own }, now) {
    const { subregion } = this.#client.view;
    const unit = camera.height / 700;
    drawChart(context, camera, world);

    const outside = new Path2D(`M0 0h${camera.width}v${camera.height}H0z`);
    if (subregion) outside.rect(...cellBounds(subregion, 1, camera, world));
    context.fillStyle = "#14112099";
    context.fill(outside, "evenodd");
    this.#drawOwners(context, camera, world, 5 * unit, "2a");
    drawGrid(context, camera, world, unit);
    if (subregion) {
      context.fillStyle = "#ffffff26";
      context.fillRect(...cellBounds(subregion, 0, camera, world));
      context.strokeStyle = VIEW;
      context.lineWidth = 1.5 * unit;
      for (const column of [-1, 0, 1].map((east) => subregion.column + east)) {
        for (const row of [-1, 0, 1].map((south) => subregion.row + south)) {
          context.strokeRect(...cellBounds({ ...subregion, column, row }, 0, camera, world));
        }
      }
      context.lineWidth = 3 * unit;
      context.strokeRect(...cellBounds(subregion, 1, camera, world));
    }

    for (const { motion, entity, isBody } of all.values()) {
      dot(context, camera, motion, (isBody ? 4 : 2.2) * unit, KIND_COLOURS[entity.kind]);
    }
    this.#drawTraces(context, camera, unit, now);
    if (own) {
      const [width, height] = world.manifest.window_size.map((side) => side * camera.size);
      context.strokeStyle = OWN_COLOUR;
      context.lineWidth = 2 * unit;
      context.strokeRect((camera.width - width) / 2, (camera.height - height) / 2, width, height);
      dot(context, camera, own.motion, 5.5 * unit, OWN_COLOUR);
    }
    this.#drawCaptions(context, camera, world, Math.max(14 * unit, 9 * devicePixelRatio));
  }

  /**
   * The whole plane, in place of the minimap.
   * @type {(context: CanvasRenderingContext2D, world: World, actors: Actors) => void}
   */
  drawPlane(context, world, { own, plane }) {
    const { columns = 1, rows = 1 } =
      world.manifest.planes.find((each) => each.plane === plane) ?? {};
    const [width, height] = [columns * world.width, rows * world.height];
    const size = context.canvas.width / Math.max(width, height);
    const camera = new Camera(context.canvas, plane, { x: width / 2, y: height / 2 }, size);
    context.fillStyle = "#191622";
    context.fillRect(0, 0, camera.width, camera.height);
    this.#drawOwners(context, camera, world, 1.5, "88");
    if (own) dot(context, camera, own.motion, 4, OWN_COLOUR);
  }

  /** @param {number} now */
  showLegend(now) {
    const { view, connection, prediction } = this.#client;
    const { at, bytes } = this.#sample;
    if (now - at > 1000) {
      const rate = ((connection.bytesReceived - bytes) * 1000) / (now - at);
      this.#sample = { at: now, bytes: connection.bytesReceived, rate };
    }
    /** @type {[Key, string][]} */
    const figures = [
      ["subregion", view.subregion ? `${view.subregion.column}, ${view.subregion.row}` : ""],
      ["held", `${view.entities.size}`],
      ["traffic", `${this.#counts.entered} / ${this.#counts.freed}`],
      ["received", `${Math.round(this.#sample.rate)} B/s`],
      ["roundTrip", `${connection.roundTripMs} ms`],
      ["corrections", `${prediction.corrections}`],
    ];
    byId("figures").replaceChildren(
      ...figures.flatMap(([key, value]) => [element("dt", t(key)), element("dd", value)]),
    );
    byId("marks").replaceChildren(
      ...MARKS.map(([glyph, colour, key]) => {
        const mark = element("b", glyph);
        mark.style.color = colour;
        return element("li", mark, t(key));
      }),
    );
  }

  /** @type {(at: {x: number, y: number}, entered: boolean) => void} */
  #trace({ x, y }, entered) {
    this.#counts[entered ? "entered" : "freed"]++;
    if (this.open && !document.hidden)
      this.#traces.push({ x, y, entered, since: performance.now() });
  }

  /** @type {(context: CanvasRenderingContext2D, camera: Camera, world: World, line: number, opacity: string) => void} */
  #drawOwners(context, camera, world, line, opacity) {
    for (const entry of regionsIn(camera, world)) {
      const [left, top, width, height] = boundsOf(entry, camera, world);
      const owner = this.owners[entry.id];
      context.fillStyle = colourOf(owner) + opacity;
      context.fillRect(left, top, width, height);
      /** @type {(east: number, south: number) => boolean} */
      const foreign = (east, south) => {
        const next = world.entry(
          entry.plane,
          (entry.column + east) * world.width,
          (entry.row + south) * world.height,
        );
        return !next || this.owners[next.id] !== owner;
      };
      context.fillStyle = colourOf(owner);
      if (foreign(0, -1)) context.fillRect(left, top, width, line);
      if (foreign(0, 1)) context.fillRect(left, top + height - line, width, line);
      if (foreign(-1, 0)) context.fillRect(left, top, line, height);
      if (foreign(1, 0)) context.fillRect(left + width - line, top, line, height);
    }
  }

  /** @type {(context: CanvasRenderingContext2D, camera: Camera, unit: number, now: number) => void} */
  #drawTraces(context, camera, unit, now) {
    context.lineWidth = 2.4 * unit;
    for (const trace of this.#traces) {
      const age = Math.max(0, now - trace.since) / TRACE_MS;
      const [x, y, r] = [camera.toX(trace.x + 0.5), camera.toY(trace.y + 0.5), 4.5 * unit];
      const mark = new Path2D(
        trace.entered ? "" : `M${x - r} ${y - r}l${2 * r} ${2 * r}m0 ${-2 * r}l${-2 * r} ${2 * r}`,
      );
      if (trace.entered) mark.arc(x, y, r * (1.7 + age), 0, 7);
      context.globalAlpha = Math.max(0, 1 - age ** 3);
      context.strokeStyle = trace.entered ? ENTERED : FREED;
      context.stroke(mark);
    }
    context.globalAlpha = 1;
  }

  /** @type {(context: CanvasRenderingContext2D, camera: Camera, world: World, em: number) => void} */
  #drawCaptions(context, camera, world, em) {
    setFont(context, em);
    for (const entry of regionsIn(camera, world)) {
      const [left, top, width, height] = boundsOf(entry, camera, world);
      const [west, east] = [Math.max(left, 0), Math.min(left + width, camera.width)];
      const [north, south] = [Math.max(top, 0), Math.min(top + height, camera.height)];
      if (east - west < 8 * em || south - north < 4 * em) continue;
      // Towards the middle of the screen's top or bottom edge, where no plate covers it.
      const x = Math.max(west + 4 * em, Math.min(east - 4 * em, camera.width / 2));
      const y = north + south > camera.height * 1.1 ? south - 3 * em : north + 1.8 * em;
      const owner = this.owners[entry.id];
      write(context, owner ? t("shard", { id: owner }) : t("noShard"), x, y, colourOf(owner));
      write(context, t("region", { id: entry.id }), x, y + 1.25 * em, "#f3ecdc");
    }
  }
}

/** @param {number | undefined} shard */
function colourOf(shard) {
  return shard ? SHARD_COLOURS[shard % SHARD_COLOURS.length] : "#8a8496";
}

/**
 * A subregion and `reach` more on every side, in pixels.
 * @type {(cell: Cell, reach: number, camera: Camera, world: World) => [number, number, number, number]}
 */
function cellBounds({ column, row }, reach, camera, world) {
  const [left, right] = [column - reach, column + reach + 1].map((at) =>
    camera.toX(subregionStart(at, world.width)),
  );
  const [top, bottom] = [row - reach, row + reach + 1].map((at) =>
    camera.toY(subregionStart(at, world.height)),
  );
  return [left, top, right - left, bottom - top];
}

/** @type {(context: CanvasRenderingContext2D, camera: Camera, world: World, unit: number) => void} */
function drawGrid(context, camera, { width, height }, unit) {
  const { west, north, east, south } = camera.span(0);
  /** @param {number} index */
  const lineOf = (index) => {
    context.fillStyle = index % CUTS ? "#ffffff66" : "#0c0a14";
    return (index % CUTS ? 1 : 3) * Math.max(1, Math.round(unit));
  };
  for (let column = subregionOf(west, width); column <= subregionOf(east, width); column++) {
    const line = lineOf(column);
    context.fillRect(
      Math.round(camera.toX(subregionStart(column, width)) - line / 2),
      0,
      line,
      camera.height,
    );
  }
  for (let row = subregionOf(north, height); row <= subregionOf(south, height); row++) {
    const line = lineOf(row);
    context.fillRect(
      0,
      Math.round(camera.toY(subregionStart(row, height)) - line / 2),
      camera.width,
      line,
    );
  }
}
