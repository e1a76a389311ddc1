// The signs of spells. Each is drawn round its centre, 24 units across.

/** @import {Pen} from "./pen.js" */

import { lighter } from "./pen.js";

/** @type {Record<string, {colour: string, paint: (pen: Pen, colour: string) => void}>} */
export const SPELLS = {
  heal: {
    colour: "#6fdc82",
    paint: (pen, colour) => pen.solid("M-3-9h6v6h6v6h-6v6h-6v-6h-6v-6h6z", colour),
  },
  fire: { colour: "#ff8a3c", paint: (pen) => pen.flame(0, 8, 1.7, 0) },
  ice: {
    colour: "#a8e0f0",
    paint: (pen, colour) => pen.limb("M0-9v18M-8-4.5l16 9M8-4.5l-16 9", colour, 2),
  },
  lightning: {
    colour: "#ffe35a",
    paint: (pen, colour) => pen.solid("M4-11l-11 13h6l-3 9 11-13h-6z", colour, 1),
  },
  poison: {
    colour: "#9ac83c",
    paint: (pen, colour) => pen.solid("M0-10q7 9 7 13a7 6.5 0 0 1-14 0q0-4 7-13z", colour),
  },
  missile: {
    colour: "#c08cff",
    paint(pen, colour) {
      pen.line("M0 0l-9 9M-3-2l-6 6M2 3l-6 6", lighter(colour), 1.3);
      pen.solid("M3-11l2.5 5.5 5.5 2.5-5.5 2.5-2.5 5.5-2.5-5.5-5.5-2.5 5.5-2.5z", colour, 1);
    },
  },
};

/** @type {(pen: Pen, shape: string) => void} */
export function paintSpell(pen, shape) {
  const { colour, paint } = SPELLS[shape];
  pen.glow(0, 0, 14, colour);
  paint(pen, colour);
}
