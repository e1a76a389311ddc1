// The world from afar, at a pixel a tile: the minimap, and the ground under the machinery.

/** @import {Region} from "../pampa/region.js" */
/** @import {RegionEntry, World} from "../pampa/world.js" */
/** @import {Actors} from "./actors.js" */
/** @import {Affairs} from "./affairs.js" */

import { newCanvas } from "../art/pen.js";
import { GROUND_COLOURS } from "../art/textures.js";
import { Kind } from "../pampa/messages.js";
import { Feature, Ground, Terrain } from "../pampa/region.js";
import { Camera } from "./camera.js";
import { QUEST_COLOUR, setFont, write } from "./labels.js";

export const KIND_COLOURS = {
  [Kind.CHARACTER]: "#7cd0ff",
  [Kind.CREATURE]: "#ff8a5c",
  [Kind.ITEM]: "#f4ecd0",
  [Kind.FIXTURE]: "#f4ecd0",
};
export const OWN_COLOUR = "#ffe04a";

const FEATURE_COLOURS = {
  [Feature.WALL]: "#5a5460",
  [Feature.CLIFF]: "#47404e",
  [Feature.TREE]: "#34753c",
  [Feature.PINE]: "#27634a",
  [Feature.PALM]: "#4f9a48",
  [Feature.BUSH]: "#4a8c44",
  [Feature.ROCK]: "#8a8890",
  [Feature.FENCE]: "#8d5f38",
  [Feature.TELEPORT]: "#c078ff",
  [Feature.WELL]: "#3584bd",
};
const ROOF_COLOUR = "#b8583f";
const MARK_PIXELS = 28;

/** @type {WeakMap<Region, HTMLCanvasElement>} */
const pictures = new WeakMap();

/** @type {(context: CanvasRenderingContext2D, camera: Camera, world: World) => void} */
export function drawChart(context, camera, world) {
  context.fillStyle = GROUND_COLOURS[Ground.VOID];
  context.fillRect(0, 0, camera.width, camera.height);
  context.imageSmoothingEnabled = false;
  for (const entry of regionsIn(camera, world)) {
    const region = world.region(camera.plane, entry.column * world.width, entry.row * world.height);
    if (region)
      context.drawImage(pictures.get(region) ?? paint(region), ...boundsOf(entry, camera, world));
  }
  context.imageSmoothingEnabled = true;
  // Over the regions' pictures, which instances and identical regions share.
  for (const { plane, x, y } of world.liveTiles.places()) {
    if (plane !== camera.plane) continue;
    context.fillStyle = colourOf(
      world.terrain(plane, x, y),
      world.ground(plane, x, y),
      world.feature(plane, x, y),
    );
    context.fillRect(camera.toX(x), camera.toY(y), camera.size, camera.size);
  }
}

/** @type {(context: CanvasRenderingContext2D, world: World, actors: Actors, affairs: Affairs) => void} */
export function drawMinimap(context, world, { all, own, plane }, affairs) {
  if (!own) return;
  const camera = new Camera(context.canvas, plane, own.entity, 2);
  drawChart(context, camera, world);
  for (const { entity, isBody } of all.values()) {
    if (isBody) dot(context, camera, entity, 2.2, KIND_COLOURS[entity.kind]);
  }
  setFont(context, MARK_PIXELS);
  for (const { entity } of all.values()) {
    const mark = entity.kind === Kind.CREATURE && affairs.markOf(entity.definition);
    if (mark) write(context, mark, camera.toX(entity.x), camera.toY(entity.y), QUEST_COLOUR);
  }
  const { destination } = affairs;
  if (destination) {
    // A far place is shown at the edge.
    const [east, south] = [destination.x - own.entity.x, destination.y - own.entity.y];
    const reach = (camera.width - MARK_PIXELS) / 2 / camera.size;
    const share = Math.min(1, reach / Math.max(Math.abs(east), Math.abs(south)));
    const [x, y] = [own.entity.x + east * share, own.entity.y + south * share];
    write(context, "×", camera.toX(x), camera.toY(y), QUEST_COLOUR);
  }
  dot(context, camera, own.entity, 3.6, OWN_COLOUR);
}

/** @type {(context: CanvasRenderingContext2D, camera: Camera, at: {x: number, y: number}, radius: number, colour: string) => void} */
export function dot(context, camera, { x, y }, radius, colour) {
  context.beginPath();
  context.arc(camera.toX(x + 0.5), camera.toY(y + 0.5), radius, 0, 7);
  context.strokeStyle = "#191622";
  context.lineWidth = radius * 0.7;
  context.stroke();
  context.fillStyle = colour;
  context.fill();
}

/** @type {(camera: Camera, world: World) => RegionEntry[]} */
export function regionsIn(camera, world) {
  const { west, north, east, south } = camera.span(0);
  return world.manifest.regions.filter(({ plane, column, row }) => {
    const [x, y] = [column * world.width, row * world.height];
    return (
      plane === camera.plane &&
      x <= east &&
      x + world.width > west &&
      y <= south &&
      y + world.height > north
    );
  });
}

/** @type {(entry: RegionEntry, camera: Camera, world: World) => [number, number, number, number]} */
export function boundsOf({ column, row }, camera, { width, height }) {
  const [left, right] = [column, column + 1].map((at) => Math.round(camera.toX(at * width)));
  const [top, bottom] = [row, row + 1].map((at) => Math.round(camera.toY(at * height)));
  return [left, top, right - left, bottom - top];
}

/** @param {Region} region */
function paint(region) {
  const context = newCanvas(region.width, region.height);
  const image = context.createImageData(region.width, region.height);
  const pixels = new DataView(image.data.buffer);
  for (const [index, ground] of region.ground.entries()) {
    const colour = colourOf(region.terrain[index], ground, region.features[index]);
    pixels.setUint32(index * 4, Number.parseInt(`${colour?.slice(1)}ff`, 16));
  }
  context.putImageData(image, 0, 0);
  pictures.set(region, context.canvas);
  return context.canvas;
}

/** @type {(terrain: number, ground: number, feature: number) => string} */
function colourOf(terrain, ground, feature) {
  const roofed = terrain & Terrain.UNDER_ROOF && ground !== Ground.CAVE;
  return FEATURE_COLOURS[feature] ?? (roofed ? ROOF_COLOUR : GROUND_COLOURS[ground]);
}
