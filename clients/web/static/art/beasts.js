// Animals on four legs, which differ only in their measures. They face east.

/** @import {Pen} from "./pen.js" */
/** @import {Painter} from "./monsters.js" */

import { darker, ellipse, lighter } from "./pen.js";

/**
 * @typedef {object} Beast
 * @property {string} coat
 * @property {number[]} body half its length, half its height, and the length of its legs
 * @property {number} head its radius
 * @property {number} snout its length
 * @property {keyof typeof EARS} ears
 * @property {keyof typeof TAILS} tail
 * @property {string} [face]
 * @property {string} [eyes]
 * @property {number} [neck] how far the head is raised
 * @property {keyof typeof CROWNS} [crown]
 * @property {keyof typeof MARKS} [marks]
 */

const IVORY = "#f4eedd";
const EARS = {
  none: "",
  pointed: "M-3 1l.5-7 4.5 6z",
  round: ellipse(-1.5, -1, 2.6),
  long: "M-2 1q-5-12-1-13q4 2 3.5 13z",
  drooping: "M-1 1q-7-2-7 3q4 2 7-3z",
};
const TAILS = {
  none: "",
  bushy: "M1-1q-8-1-11-7q-3 10 11 11z",
  stub: ellipse(-0.5, -1, 2.5),
  thin: "M1 0q-6 3-8-2t-5-3q3 0 3.5 4t9.5 2.5z",
  thick: "M3-3q-9 2-17 5q9 3 17 1z",
};

/** @satisfies {Record<string, (pen: Pen) => void>} */
const CROWNS = {
  antlers: (pen) => pen.limb("M0-4l-2-9m1 5l4-4m-4.5 1l-4-2", "#d9c49a", 1.1),
  horns: (pen) => pen.solid("M-1-4q0-5 4-6q-1 3 0 6z", IVORY, 0.5),
  spike: (pen) => pen.solid("M1-4l6-9-3 10z", "#f3d672", 0.5),
  tusks: (pen) => pen.solid("M5 4q4 1 4-5q2.5 8-4 7z", IVORY, 0.5),
};

/** @satisfies {Record<string, (pen: Pen, coat: string, long: number, high: number) => void>} */
const MARKS = {
  wool(pen, coat, long, high) {
    const turns = [0, 1, 2, 3, 4, 5, 6, 7].map((index) => (index * Math.PI) / 4);
    const curls = turns.map((a) =>
      ellipse(Math.cos(a) * (long - 3), Math.sin(a) * (high - 3), 4.4),
    );
    pen.solid(curls.join("") + ellipse(0, 0, long - 3, high - 3), coat, 2);
    pen.line("M-4-1q1.5 2 3 0M2 1q1.5 2 3 0", darker(coat), 0.8);
  },
  spots(pen, coat, long) {
    const colour = coat === "#f4f0e6" ? "#3c3440" : lighter(coat, 0.6);
    const size = long > 11 ? 2.8 : 1;
    for (const [x, y] of [
      [-6, -1],
      [-1, -3],
      [3, 1],
    ])
      pen.spot(x, y, size * 1.2, size, colour);
  },
  stripes: (pen, coat, _, high) =>
    pen.line(
      `M-7 ${1.5 - high}l1 5M-3 ${0.8 - high}l1 7M1 ${0.8 - high}l1 6`,
      darker(coat, 0.7),
      1.4,
    ),
  bristles: (pen, coat, _, high) =>
    pen.solid(`M-8 ${2 - high}l1-4 2 2 2-4 2 3 3-3 1 3 3-1v5z`, darker(coat, 0.3), 0.5),
  shell(pen, _, long, high) {
    pen.solid(`M${-long} 3a${long} ${high + 6} 0 0 1 ${2 * long} 0z`, "#7a6a3c", 2.5);
    pen.line("M-4 3l1-5h6l1 5M-3-2l-3-3M3-2l3-3", "#c2b070", 0.9);
  },
};

/** @type {Record<string, Beast>} */
const SPECIES = {
  wolf: {
    coat: "#8d93a3",
    body: [11, 5.5, 7],
    head: 5.5,
    snout: 5,
    ears: "pointed",
    tail: "bushy",
    eyes: "#8a1c1c",
    marks: "bristles",
  },
  bear: {
    coat: "#80553a",
    body: [13, 9.5, 6],
    head: 7,
    snout: 3.5,
    ears: "round",
    tail: "stub",
    neck: 1,
  },
  boar: {
    coat: "#75584a",
    body: [11, 7, 4],
    head: 6,
    snout: 4,
    ears: "pointed",
    tail: "stub",
    neck: 0,
    crown: "tusks",
    marks: "bristles",
  },
  pig: {
    coat: "#f0aeb0",
    body: [10, 7, 3.5],
    head: 5.5,
    snout: 3,
    ears: "pointed",
    tail: "stub",
    neck: 1,
  },
  rat: {
    coat: "#8f8280",
    body: [7, 4.2, 2],
    head: 3.8,
    snout: 3.5,
    ears: "round",
    tail: "thin",
    neck: 0,
    eyes: "#8a1c1c",
  },
  rabbit: { coat: "#e2d2bc", body: [6, 5, 1.5], head: 4.2, snout: 1, ears: "long", tail: "stub" },
  deer: {
    coat: "#c48c52",
    body: [10, 5.2, 10],
    head: 4.3,
    snout: 3.5,
    ears: "drooping",
    tail: "stub",
    neck: 9,
    crown: "antlers",
    marks: "spots",
  },
  sheep: {
    coat: "#f6f1e4",
    face: "#6a5c60",
    body: [10, 7, 5],
    head: 4.6,
    snout: 2,
    ears: "drooping",
    tail: "stub",
    marks: "wool",
  },
  cow: {
    coat: "#f4f0e6",
    body: [13, 8, 6],
    head: 6,
    snout: 3.5,
    ears: "drooping",
    tail: "thin",
    crown: "horns",
    marks: "spots",
  },
  horse: {
    coat: "#9a6238",
    body: [12, 6.2, 11],
    head: 4.8,
    snout: 5,
    ears: "pointed",
    tail: "bushy",
    neck: 10,
  },
  unicorn: {
    coat: "#f2f0fa",
    body: [12, 6.2, 11],
    head: 4.8,
    snout: 5,
    ears: "pointed",
    tail: "bushy",
    neck: 10,
    crown: "spike",
  },
  tiger: {
    coat: "#e8973a",
    body: [12, 6, 6],
    head: 6,
    snout: 2,
    ears: "round",
    tail: "thin",
    marks: "stripes",
  },
  crocodile: {
    coat: "#5a8a48",
    body: [11, 4, 2],
    head: 4,
    snout: 8,
    ears: "none",
    tail: "thick",
    neck: 0,
    marks: "bristles",
  },
  turtle: {
    coat: "#7aa858",
    body: [10, 4, 2.5],
    head: 3.6,
    snout: 1,
    ears: "none",
    tail: "none",
    neck: 1,
    marks: "shell",
  },
};

/** @type {(beast: Beast) => Painter} */
const painter =
  (beast) =>
  (pen, frame, coat = beast.coat) => {
    const [long, high, legs] = beast.body;
    const { head, snout, neck = 4, face = coat } = beast;
    const stride = [0, 1, 0, -1][frame];
    const y = -legs - high + 1 - Math.abs(stride) * 0.8;
    pen.shadow(long + 3);
    for (const [along, swing] of [
      [-0.45, -1],
      [0.7, 1],
      [-0.65, 1],
      [0.5, -1],
    ]) {
      const colour = darker(face, along === -0.45 || along === 0.7 ? 0.3 : 0.08);
      pen.limb(
        `M${along * long} ${y}L${along * long + swing * stride * 3} -1`,
        colour,
        high * 0.42,
      );
    }
    pen.at({ y }, () => {
      pen.at({ x: -long, y: -1, turn: stride * 10 }, () => pen.solid(TAILS[beast.tail], coat, 1));
      if (neck > 5) pen.limb(`M${long - 4} 0L${long} ${-neck}`, coat, 5);
      pen.oval(0, 0, long, high, coat);
      pen.spot(0, high * 0.5, long * 0.55, high * 0.28, lighter(coat, 0.18));
      if (beast.marks) MARKS[beast.marks](pen, coat, long, high);
      pen.at({ x: long, y: -neck }, () => {
        pen.at({ y: 1 - head }, () => pen.solid(EARS[beast.ears], face, 0.8));
        pen.solid(
          ellipse(0, 0, head, head * 0.9) +
            ellipse(head * 0.6, head * 0.3, snout + 1.5, head * 0.48),
          face,
        );
        pen.spot(head * 0.6 + snout + 0.8, head * 0.15, 1.2, 1, "#33283a");
        pen.eye(head * 0.3, -head * 0.2, beast.eyes);
        if (beast.crown) CROWNS[beast.crown](pen);
      });
    });
  };

export const BEASTS = Object.fromEntries(
  Object.entries(SPECIES).map(([name, beast]) => [name, painter(beast)]),
);
