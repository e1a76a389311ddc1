// Draws the planes side by side, in tiles, with each region in its owner's colour.

/** @import { Cluster, Plane, Tile, World } from "./api.js" */

/** The room between planes, in regions. */
const GAP = 0.25;
const MOVED_MS = 5000;

/**
 * Hues a golden angle apart, so that shards with near ids look different.
 * @param {number} shard
 */
export const colourOf = (shard) => `hsl(${(shard * 137.5 + 70) % 360} 75% 68%)`;

export class WorldMap {
  /**
   * @param {Element} svg
   * @param {World} world
   */
  constructor(svg, world) {
    this.world = world;
    const [width, height] = world.regionSize;
    const { corners, columns, rows } = arrange(world.planes);
    /** Where each plane's tile 0, 0 is drawn. @type {Map<number, {x: number, y: number}>} */
    this.origins = new Map();
    /** The size of text. */
    this.em = Math.max(columns * width, rows * height * 1.3) / 62;
    svg.replaceChildren();
    svg.setAttribute("viewBox", `-2 -2 ${columns * width + 4} ${rows * height + 4}`);
    for (const { plane, left, top } of corners) {
      this.origins.set(plane.plane, {
        x: (left - plane.column) * width,
        y: (top - plane.row) * height,
      });
      const box = {
        x: left * width,
        y: top * height,
        width: plane.columns * width,
        height: plane.rows * height,
      };
      add(svg, "image", { ...box, href: `api/planes/${plane.plane}`, preserveAspectRatio: "none" });
    }
    this.regions = world.cells.map((cell, id) => {
      const corner = this.place({
        plane: cell.plane,
        x: cell.column * width,
        y: cell.row * height,
      });
      const rect = add(svg, "rect", {
        ...corner,
        width,
        height,
        class: "region",
        "data-region": id,
      });
      const epoch = /** @type {number | undefined} */ (undefined);
      return { ...corner, cell, rect, title: add(rect, "title", {}), epoch, movedAt: -MOVED_MS };
    });
    this.ids = new Map(
      world.cells.map(({ plane, column, row }, id) => [`${plane} ${column} ${row}`, id]),
    );
    this.overlay = add(svg, "g", {});
    this.pins = add(svg, "g", {});
  }

  /** @param {Cluster} cluster */
  show(cluster) {
    const [width, height] = this.world.regionSize;
    const paths = { borders: "", moved: "", unowned: "", "players rim": "", players: "" };
    const now = performance.now();
    this.regions.forEach((drawn, id) => {
      const region = cluster.regions[id];
      if (!region) return;
      const { x, y, cell } = drawn;
      if (!region.loaded || (drawn.epoch ?? region.epoch) !== region.epoch) drawn.movedAt = now;
      drawn.epoch = region.epoch;
      drawn.rect.style.fill = region.owner === null ? "#666" : colourOf(region.owner);
      drawn.rect.dataset.owner = `${region.owner ?? ""}`;
      const owner = region.owner === null ? "no owner" : `shard ${region.owner}`;
      drawn.title.textContent = `Region ${id} on plane ${cell.plane}: ${owner}, epoch ${region.epoch}, ${region.players} players, load ${region.load}`;

      const outline = `M${x + 2} ${y + 2}h${width - 4}v${height - 4}h${4 - width}z`;
      if (region.owner === null) paths.unowned += outline;
      else if (now < drawn.movedAt + MOVED_MS) paths.moved += outline;
      /** @type {(east: number, south: number) => boolean} */
      const differs = (east, south) => {
        const next = this.ids.get(`${cell.plane} ${cell.column + east} ${cell.row + south}`);
        return next !== undefined && cluster.regions[next]?.owner !== region.owner;
      };
      if (differs(1, 0)) paths.borders += `M${x + width} ${y}v${height}`;
      if (differs(0, 1)) paths.borders += `M${x} ${y + height}h${width}`;
    });
    const dots = cluster.positions.map(([plane, x, y]) => this.place({ plane, x, y }));
    paths.players = dots.map(({ x, y }) => `M${x} ${y}h0`).join("");
    paths["players rim"] = paths.players;

    this.overlay.replaceChildren();
    for (const [name, d] of Object.entries(paths)) add(this.overlay, "path", { class: name, d });
    this.label(cluster);
  }

  /** @param {Cluster} cluster */
  label(cluster) {
    const [width, height] = this.world.regionSize;
    const small = Math.min(this.em * 0.85, height / 2.2);
    this.regions.forEach(({ x, y }, id) => {
      const players = cluster.regions[id]?.players;
      if (players)
        write(this.overlay, `${players}`, x + small / 2, y + small * 1.3, small, "start");
    });
    for (const shard of cluster.shards) {
      const block = this.regions.filter((_, id) => cluster.regions[id]?.owner === shard.id);
      // Regions are numbered along a curve, so the middle one lies well inside its block.
      const main = block.filter(({ cell }) => cell.plane === block[0]?.cell.plane);
      const middle = main[main.length >> 1];
      if (middle) {
        write(
          this.overlay,
          `shard ${shard.id}`,
          middle.x + width / 2,
          middle.y + height / 2,
          this.em * 1.2,
          "middle",
        );
      }
    }
  }

  /** @param {{name: string, tile: Tile}[]} characters */
  pin(characters) {
    this.pins.replaceChildren();
    // An instance is not on the map.
    for (const { name, tile } of characters.filter(({ tile }) => this.origins.has(tile.plane))) {
      const { x, y } = this.place(tile);
      add(this.pins, "circle", { class: "pin", cx: x, cy: y, r: this.em * 0.7 });
      write(this.pins, name, x, y - this.em, this.em, "middle");
    }
  }

  /** @param {Tile} tile */
  place({ plane, x, y }) {
    const origin = this.origins.get(plane) ?? { x: 0, y: 0 };
    return { x: origin.x + x, y: origin.y + y };
  }
}

/**
 * Stacks the planes in columns as tall as the tallest, the first plane first.
 * @param {Plane[]} planes
 */
function arrange(planes) {
  const area = planes.reduce((sum, plane) => sum + (plane.columns + GAP) * (plane.rows + GAP), 0);
  const rows = Math.max(Math.floor(Math.sqrt(area) * 0.8), ...planes.map((plane) => plane.rows));
  const sorted = [...planes.slice(0, 1), ...planes.slice(1).sort((a, b) => b.columns - a.columns)];
  const next = { left: 0, top: 0 };
  let columns = 0;
  const corners = sorted.map((plane) => {
    if (next.top + plane.rows > rows) Object.assign(next, { left: columns + GAP, top: 0 });
    const corner = { plane, ...next };
    next.top += plane.rows + GAP;
    columns = Math.max(columns, next.left + plane.columns);
    return corner;
  });
  return { corners, columns, rows };
}

/** @type {(parent: Element, text: string, x: number, y: number, size: number, anchor: string) => void} */
function write(parent, text, x, y, size, anchor) {
  add(parent, "text", {
    class: "label",
    x,
    y,
    "font-size": size,
    "text-anchor": anchor,
  }).textContent = text;
}

/**
 * @param {Element} parent
 * @param {keyof SVGElementTagNameMap} tag
 * @param {Record<string, string | number>} attributes
 */
function add(parent, tag, attributes) {
  const element = document.createElementNS("http://www.w3.org/2000/svg", tag);
  for (const [name, value] of Object.entries(attributes)) element.setAttribute(name, `${value}`);
  return parent.appendChild(element);
}
