// A spell in the scene: its sign flies to the target, and bursts there.

/** @import {Cast} from "./actors.js" */
/** @import {Camera} from "./camera.js" */

import { Pen, UNITS } from "../art/pen.js";
import { paintSpell, SPELLS } from "../art/spells.js";
import { CAST_MS } from "./actors.js";

/** The share of its time that it flies. */
const FLIGHT = 0.35;
const SPARKS = 10;

/** @type {(context: CanvasRenderingContext2D, camera: Camera, cast: Cast, now: number) => void} */
export function drawCast(context, camera, { shape, from, to, since }, now) {
  const age = Math.max(0, now - since) / CAST_MS;
  const flown = Math.min(1, age / FLIGHT);
  const burst = Math.max(0, age - FLIGHT) / (1 - FLIGHT);
  const x = camera.toX(from.x + (to.x - from.x) * flown + 0.5);
  const y = camera.toY(from.y + (to.y - from.y) * flown + 0.3);
  const pen = new Pen(context);
  pen.at({ x, y, scale: camera.size / UNITS }, () => {
    context.globalAlpha = Math.max(0, 1 - burst ** 2);
    pen.at({ scale: 0.8 + burst * 0.6 }, () => paintSpell(pen, shape));
    for (let spark = 0; burst > 0 && spark < SPARKS; spark++) {
      pen.at({ turn: (360 * spark) / SPARKS }, () =>
        pen.spot(8 + 18 * Math.sqrt(burst), 0, 2.6, 1.3, SPELLS[shape].colour),
      );
    }
  });
}
