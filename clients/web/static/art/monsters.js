// Creatures with a shape of their own. Those seen from the side face east.

/** @import {Pen} from "./pen.js" */

import { darker, ellipse, lighter } from "./pen.js";

/** @typedef {(pen: Pen, frame: number, colour?: string) => void} Painter `frame` is 0 to 3 */

const SWAY = [0, 1, 0, -1];
const IVORY = "#f4eedd";
const EMBER = "#ff5a3c";

/** @type {(pen: Pen, frame: number, colour: string, pairs: number, reach: number) => void} */
function crawlers(pen, frame, colour, pairs, reach) {
  pen.both(() => {
    for (let leg = 0; leg < pairs; leg++) {
      const lift = SWAY[(frame + leg * 2) % 4] * 1.5;
      pen.limb(
        `M2 -6L${reach - 4} ${-13 + leg * 3 + lift}L${reach - leg} ${-5 + leg * 2.2 + lift}`,
        colour,
        1.2,
      );
    }
  });
}

/** @type {(pen: Pen, frame: number, radius: number) => void} */
function wake(pen, frame, radius) {
  pen.line(ellipse(0, -3, radius + (frame % 2), radius * 0.36), "#e8faff99", 1.1);
}

/** @type {Record<string, Painter>} */
export const MONSTERS = {
  chicken(pen, frame, colour = "#faf5e8") {
    pen.shadow(7);
    pen.line(`M-1-5l${SWAY[frame] * 2} 5h2M2-5l${-SWAY[frame] * 2} 5h2`, "#d98a2c", 1.1);
    pen.solid("M2-18q1-4 2.5-2q2-2 2.5 2z", "#e0443c", 0.5);
    pen.solid("M7-16.5l4 1.5-4 1.5z", "#f0a830", 0.5);
    pen.solid("M-9-15q4 3 9 2q0-6 4.5-6t3.5 7q0 8-8 8t-9-11z", colour, 2);
    pen.line("M-4-10q3 4 6 0", darker(colour, 0.3), 0.9);
    pen.eye(5.2, -15.5, undefined, 0.8);
  },
  bird(pen, frame, colour = "#6a5040") {
    pen.shadow(7);
    pen.at({ y: -20 + SWAY[frame] }, () => {
      pen.solid("M9-4l5 2-5 1.5z", "#f0a830", 0.5);
      pen.solid("M-13-2l7 1q5-3 9-2q4-6 7-1q0 9-10 9q-6 0-13-3z", colour);
      pen.solid(
        `M-4 0q-4 ${-8 + SWAY[frame] * 9}-5 ${-7 + SWAY[frame] * 10}q9-2 12 ${7 - SWAY[frame] * 10}z`,
        lighter(colour, 0.15),
      );
      pen.eye(7, -3.5, "#f3c642", 0.8);
    });
  },
  bat(pen, frame, colour = "#65507e") {
    pen.shadow(6);
    pen.at({ y: -19 + SWAY[frame] }, () => {
      pen.both(() => {
        pen.at({ turn: SWAY[frame] * 24 }, () =>
          pen.solid("M2-2q7-8 15-1q-3 1-3 5q-3-2-5 1q-3-2-7 1z", darker(colour, 0.1)),
        );
        pen.solid("M1-4l3-5 .5 6z", colour, 0.5);
      });
      pen.oval(0, 0, 4.6, 5.2, colour);
      pen.both(() => pen.spot(1.8, -1, 0.9, 0.9, "#ffd95a"));
    });
  },
  spider(pen, frame, colour = "#50445e") {
    pen.shadow(14);
    crawlers(pen, frame, colour, 4, 17);
    pen.oval(0, -14, 8.5, 8, colour);
    pen.flat("M0-20l3 4-3 4-3-4z", "#e0443c");
    pen.oval(0, -6, 5.5, 4.6, lighter(colour, 0.1));
    pen.both(() => {
      pen.spot(1.7, -6.5, 1.2, 1.2, EMBER);
      pen.line("M2-2.5l-.5 2.5", IVORY, 1);
    });
  },
  beetle(pen, frame, colour = "#8a4530") {
    pen.shadow(10);
    crawlers(pen, frame, darker(colour), 3, 12);
    pen.oval(0, -11, 6.5, 7, colour);
    pen.line("M0-18v11", darker(colour, 0.5), 0.8);
    pen.oval(0, -4, 4, 3.4, darker(colour));
    pen.both(() => pen.eye(1.7, -4.2, "#ffd95a", 0.8));
  },
  scorpion(pen, frame, colour = "#c2803a") {
    pen.shadow(12);
    crawlers(pen, frame, darker(colour), 3, 11);
    pen.limb(`M-6-7q-9-6-4-14q4-5 ${9 + SWAY[frame]}-1`, colour, 3.2);
    pen.solid(`M${SWAY[frame] - 1} -24l5 5-6-1z`, "#50303c", 0.5);
    pen.oval(0, -6, 8.5, 4.6, colour);
    pen.line("M-4-10v7M0-10.5v8", darker(colour, 0.35), 0.8);
    for (const y of [-10, -2]) pen.solid(`M7 ${y}q4-5 9-1l-4 1 4 1.5q-5 3-9-1.5z`, colour, 1);
    pen.eye(5, -7, undefined, 0.9);
  },
  crab(pen, frame, colour = "#e2603f") {
    pen.shadow(11);
    crawlers(pen, frame, darker(colour, 0.1), 3, 12);
    pen.oval(0, -6, 8, 5, colour);
    pen.both(() => {
      pen.at({ x: 9, y: -11, turn: SWAY[frame] * 12 }, () =>
        pen.solid("M0 3q-5-4-1-9l1.5 4 2.5-4q3 6-3 9z", colour, 1),
      );
      pen.oval(2.6, -11.5, 1.7, 1.9, "#ffffff");
      pen.spot(2.6, -11.3, 0.8, 0.9, "#241a2b");
    });
  },
  snake(pen, frame, colour = "#6aa840") {
    const sway = SWAY[frame] * 2;
    const body = `M-14-2q4 ${-5 - sway} 8-1t8 0q6 1 5-6q-1-4 1-6`;
    pen.shadow(12, 3.5);
    pen.limb(body, colour, 4);
    pen.context.setLineDash([0.5, 4.5]);
    pen.line(body, "#f1dc70", 2);
    pen.context.setLineDash([]);
    if (frame % 2 === 0) pen.line("M14-15h3l1.5-1m-1.5 1l1.5 1", "#e0443c", 0.7);
    pen.oval(10, -16, 4.6, 3.3, colour);
    pen.eye(11, -17, undefined, 0.9);
  },
  frog(pen, frame, colour = "#6ab04a") {
    pen.shadow(8);
    pen.at({ y: -(frame % 2) * 3 }, () => {
      pen.both(() => pen.oval(6, -2.5, 3.5, 2.6, darker(colour, 0.1)));
      pen.solid(ellipse(0, -6, 7, 5.5) + ellipse(-3.5, -11, 2.6) + ellipse(3.5, -11, 2.6), colour);
      pen.both(() => pen.eye(3.5, -11.2));
      pen.line("M-4-6.5q4 3 8 0", darker(colour, 0.6), 0.8);
    });
  },
  slime(pen, frame, colour = "#62cf8a") {
    const [wide, tall] = [11 + SWAY[frame], 19 - SWAY[frame] * 2];
    pen.shadow(12);
    pen.solid(
      `M${-wide} -3Q${-wide} ${-tall} 0 ${-tall}T${wide} -3Q${wide} 2 0 2T${-wide} -3z`,
      colour,
      3,
    );
    pen.spot(-4.5, 5 - tall, 2.6, 1.6, "#ffffffaa");
    pen.both(() => pen.eye(3.6, -7.5, undefined, 1.3));
    pen.line("M-1.5-3.5q1.5 1.3 3 0", darker(colour, 0.7), 0.8);
  },
  ghost(pen, frame, colour = "#e4ecfa") {
    pen.shadow(8);
    pen.context.globalAlpha = 0.88;
    pen.at({ y: -5 + SWAY[frame] * 1.2 }, () => {
      pen.glow(0, -15, 20, "#a8c8ff", "55");
      pen.solid(
        `M-10-18a10 10 0 0 1 20 0l4 6-4-1 ${1 + SWAY[frame]} 13-5-3-3 4-3-4-4 4-3-4-4 3V-13l-3 1z`,
        colour,
        2.5,
      );
      pen.both(() => pen.spot(3.6, -18, 1.9, 2.7, "#2f2c58"));
      pen.spot(0, -12, 1.7, 2.2, "#2f2c58");
    });
  },
  elemental(pen, frame, colour = "#f2782a") {
    pen.glow(0, -14, 24, colour);
    const tip = SWAY[frame] * 3;
    const blaze = `M${tip} -36q3 9 8 12l2-5q7 14 1 24q-11 9-22 0q-6-10 0-22l3 4q${2 + tip} -6 ${8 + tip} -13z`;
    pen.solid(blaze, colour, 2.5);
    pen.at({ y: -3, scale: 0.6 }, () => pen.flat(blaze, lighter(colour, 0.55)));
    pen.both(() => pen.eye(3.6, -14, undefined, 1.3));
  },
  golem(pen, frame, colour = "#9a98a0") {
    pen.shadow(16);
    for (const leg of [-1, 1])
      pen.box(
        leg * 6 - 4.5,
        -12 - Math.max(0, leg * SWAY[frame]) * 3,
        9,
        13,
        darker(colour, 0.12),
        3,
      );
    pen.solid("M-13-33h26l1 9-5 14h-18l-5-14z", colour, 3);
    for (const arm of [-1, 1]) {
      pen.box(arm * 16 - 4.5, -25 + arm * SWAY[frame] * 2, 9, 17, colour, 4);
      pen.oval(arm * 14.5, -29, 6, 5.5, lighter(colour, 0.1));
    }
    pen.box(-6.5, -41, 13, 12, lighter(colour, 0.1), 3.5);
    pen.spot(-14, -33, 4, 1.8, "#6aa850");
    pen.line("M0-25l3 4-3 4-3-4zM-4-35h2M2-35h2", "#6ff0f0", 1.4);
  },
  treant(pen, frame, colour = "#4f9445") {
    pen.shadow(14);
    pen.both(() => pen.limb(`M6-20l9 ${-2 + SWAY[frame] * 2} 3-6m-3 6l4 2`, "#7d5534", 2.4));
    pen.solid("M-11 1q5-5 4-30h14q-1 25 4 30l-8-1-3-4-3 4z", "#7d5534", 3);
    pen.solid(ellipse(-9, -33, 8) + ellipse(9, -33, 8) + ellipse(0, -38, 10), colour, 3.5);
    pen.both(() => pen.spot(3, -20, 1.5, 1.1, "#ffd95a"));
    pen.flat("M-3.5-12l2-3 1.5 1.5 1.5-1.5 2 3z", "#2b2024");
  },
  eye(pen, frame, colour = "#9a5aa8") {
    pen.shadow(9);
    pen.at({ y: -19 + SWAY[frame] }, () => {
      for (const turn of [-55, -20, 20, 55]) {
        pen.at({ turn: turn + SWAY[frame] * 5 }, () => {
          pen.limb("M0-9v-6", colour, 1.5);
          pen.oval(0, -16, 2, 2, IVORY);
        });
      }
      pen.oval(0, 0, 11, 11, colour);
      pen.oval(0, -1, 6, 5.4, IVORY);
      pen.eye(1, -1, "#a8242c", 2.6);
    });
  },
  dragon(pen, frame, colour = "#cf4434") {
    const sway = SWAY[frame];
    pen.shadow(20, 6);
    /** @type {(x: number, turn: number, tone: string) => void} */
    const wing = (x, turn, tone) =>
      pen.at({ x, y: -19, turn }, () => {
        pen.solid("M2 0q3-15-4-24q-11 2-18 11q6-1 7 4q5-2 6 3q4 0 4 6z", tone, 2);
        pen.line("M-2-23l-11 13M-2-23l-5 16", darker(tone, 0.45), 0.8);
      });
    wing(5, 22 + sway * 7, darker(colour, 0.3));
    pen.solid(`M-9-17q-9 6-14 ${sway - 3}l-3-3-1 6q4 13 19 9z`, colour);
    for (const [x, swing] of [
      [-7, 1],
      [6, -1],
    ])
      pen.limb(`M${x} -10l${swing * sway * 2} 8h3`, darker(colour, 0.12), 4.5);
    pen.limb("M7-15q7-3 6-14", colour, 7);
    pen.oval(0, -13, 13, 8.5, colour);
    pen.flat("M-7-7q14 0 18-10q3-3 4-10q3 16-8 20q-7 3-14 0z", "#f3c878");
    wing(-1, -sway * 8, "#e8884a");
    pen.solid("M10-35l-6-7 10 5z", IVORY, 0.5);
    pen.solid("M8-32q1-7 9-5l9 4q2 4-2 5l-10 1q-6 0-6-5z", colour);
    pen.eye(16, -33.5, "#ffe45a", 1.1);
    pen.flat("M18-28.5l1 2.5 1-2.5 1.5 2.3 1-2.5z", IVORY);
  },
  fish(pen, frame, colour = "#f0903c") {
    wake(pen, frame, 11);
    pen.at({ y: -6, turn: SWAY[frame] * 8 }, () => {
      pen.solid("M8 0q-5-7-12-1l-5-3.5v9l5-3.5q7 6 12-1z", colour);
      pen.eye(4.2, -0.8, undefined, 0.8);
    });
  },
  shark(pen, frame, colour = "#7489a0") {
    pen.flat(`M20-4q-14-10-32-2l-8 ${-5 + SWAY[frame] * 2} 2 7-2 6 8-4q18 8 32-2z`, "#16305a77");
    wake(pen, frame, 12);
    pen.solid("M-7-4q3-6 0-15q11 4 14 15q-7 2-14 0z", colour, 2);
  },
  kraken(pen, frame, colour = "#a8548e") {
    wake(pen, frame, 18);
    pen.both(() => {
      pen.limb(`M14-3q6-6 ${2 + SWAY[frame] * 2}-12q-2-4 2-6`, colour, 3);
      pen.limb(`M7 1q5-3 ${4 - SWAY[frame]}-8`, colour, 2.6);
    });
    pen.solid("M-9-3q-5-23 9-23t9 23q-9 3-18 0z", colour, 3);
    pen.both(() => pen.eye(4, -10, "#ffd95a", 1.7));
  },
  ship(pen, frame, colour = "#3c3440") {
    paintBoat(pen, frame, colour, () => {});
  },
};

/**
 * @param {Pen} pen
 * @param {number} frame
 * @param {string} sail its colour
 * @param {() => void} crew paints whoever is aboard
 */
export function paintBoat(pen, frame, sail, crew) {
  wake(pen, frame, 21);
  pen.at({ turn: SWAY[frame] * 1.5 }, () => {
    pen.oval(0, -9, 18, 4.5, "#6b472c");
    pen.limb("M6-8v-34", "#8d5f38", 1.6);
    pen.solid(`M7.5-41q${15 + SWAY[frame]} 12 13 26h-13z`, sail, 2);
    crew();
    pen.solid("M-19-11q18 8 41-2q-3 14-15 15h-14q-10-1-12-13z", "#a8713c", 2.5);
    pen.line("M-16-6q16 6 34-1", "#e6c078", 1.1);
  });
}
