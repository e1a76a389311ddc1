// Whatever walks on two legs: players, townsfolk, goblins and the undead.

/** @import {Pen} from "./pen.js" */

import { NORTH, SOUTH, WEST } from "../pampa/geometry.js";
import { paintItem, STEEL, WEAPONS } from "./items.js";
import { darker, hash, lighter, pick } from "./pen.js";

/**
 * @typedef {{shape: string, colour?: string}} Look
 * @typedef {{heading: number, frame: number, striking: boolean}} Stance `frame` is 0 to 3
 * @typedef {object} Person
 * @property {string} skin
 * @property {string} shirt
 * @property {string} trousers
 * @property {string} [hair]
 * @property {number} [cut] of the hair, 0 to 3
 * @property {string} [eyes]
 * @property {string[]} [traits] any of `robe beard ears horns tusks skull mask apron crown wings`
 * @property {Look} [weapon]
 * @property {Look} [armour]
 * @property {Look} [shield]
 * @property {Look} [helmet]
 */

const SKINS = ["#f6cfa6", "#eab98a", "#d49a68", "#a96f48", "#f9dcc0", "#855438"];
const HAIRS = ["#4a3026", "#2b2430", "#a8642c", "#e2b850", "#b8442c", "#6e4a2c", "#d8d4d0"];
const SHIRTS = [
  "#d0504a",
  "#4a82c8",
  "#e0a83c",
  "#8a5cc0",
  "#2fa39a",
  "#e27aa0",
  "#e87d3c",
  "#ece4d0",
];
const TROUSERS = ["#5a4636", "#3f4a68", "#4c4450", "#6a5a3c"];
const BOOTS = "#4a3328";

/**
 * Someone's own face and clothes.
 * @param {number} seed an integer
 * @returns {Person}
 */
export function someone(seed) {
  return {
    skin: pick(SKINS, hash(seed, 1)),
    hair: pick(HAIRS, hash(seed, 2)),
    shirt: pick(SHIRTS, hash(seed, 3)),
    trousers: pick(TROUSERS, hash(seed, 4)),
    cut: Math.floor(hash(seed, 5) * 4),
  };
}

/** @type {(pen: Pen, person: Person, stance: Stance) => void} */
export function paintPerson(pen, person, stance) {
  const { heading, frame } = stance;
  const side = heading !== NORTH && heading !== SOUTH;
  const stride = [0, 1, 0, -1][frame];
  pen.at({ mirror: heading === WEST }, () => {
    legs(pen, person, side, stride);
    pen.at({ y: -Math.abs(stride) }, () => {
      const arms = armsOf(pen, person, stance, stride);
      if (has(person, "wings")) {
        pen.both(() =>
          pen.solid("M3-19q8-12 17-9q-3 5-1 11q-5-2-7 3q-4-3-9 0z", darker(person.skin, 0.3)),
        );
      }
      if (heading !== SOUTH) arms.left();
      if (heading === NORTH) arms.right();
      trunk(pen, person, side ? 4.8 : 6.2, heading);
      pen.at({ y: -26 }, () => head(pen, person, heading));
      if (heading === SOUTH) arms.left();
      if (heading !== NORTH) arms.right();
    });
  });
}

/** @type {(person: Person, trait: string) => boolean} */
const has = (person, trait) => person.traits?.includes(trait) ?? false;

/** @type {(pen: Pen, person: Person, side: boolean, stride: number) => void} */
function legs(pen, person, side, stride) {
  const bony = has(person, "skull");
  for (const leg of [-1, 1]) {
    const x = side ? leg * (stride * 4 + 0.8) : leg * 2.9;
    const y = side ? -1.5 : -1.5 - Math.max(0, leg * stride) * 2.6;
    pen.limb(`M${side ? 0 : x} -9L${x} ${y - 1}`, person.trousers, bony ? 1.8 : 3.8);
    pen.oval(x + (side ? 1 : 0), y, side ? 3 : 2.4, 1.8, bony ? person.skin : BOOTS);
  }
}

/** @type {(pen: Pen, person: Person, half: number, heading: number) => void} */
function trunk(pen, person, half, heading) {
  const robed = has(person, "robe") || person.armour?.shape === "robe";
  const colour = person.armour ? (person.armour.colour ?? "#a9713f") : person.shirt;
  const [hem, flare] = robed ? [-2.5, half + 2] : [-7.5, half + 0.4];
  pen.solid(
    `M${1 - half} -20H${half - 1}Q${half} -16 ${flare} ${hem}Q0 ${hem + 2} ${-flare} ${hem}Q${-half} -16 ${1 - half} -20z`,
    colour,
    2,
  );
  if (has(person, "skull") && !robed) {
    pen.line("M-4-16h8M-4-13.5h8M-3-11h6", darker(colour, 0.6), 1);
    return;
  }
  pen.line(`M${0.4 - half} -10.5H${half - 0.4}`, robed ? "#e6c05a" : BOOTS, 1.6);
  if (heading === SOUTH) {
    if (has(person, "apron")) pen.box(-3.8, -15, 7.6, 9, "#f3ecd8");
    else pen.rect(-1.1, -11.5, 2.2, 2, "#f3c642");
  }
  if (person.armour && !robed) {
    pen.line("M-3-16.5q3 2 6 0M-3-14q3 2 6 0", lighter(colour, 0.4), 0.8);
  }
}

/** @type {(pen: Pen, person: Person, stance: Stance, stride: number) => {left: () => void, right: () => void}} */
function armsOf(pen, person, { heading, striking }, stride) {
  const { weapon, shield, armour, skin } = person;
  const side = heading !== NORTH && heading !== SOUTH;
  const sleeve = armour ? (armour.colour ?? "#a9713f") : person.shirt;
  const out = heading === SOUTH ? -1 : 1;
  /** @type {(shoulder: number, x: number, y: number, hold?: () => void) => void} */
  const arm = (shoulder, x, y, hold) => {
    pen.limb(`M${shoulder} -17.5L${x} ${y}`, sleeve, has(person, "skull") ? 1.6 : 3);
    if (hold) pen.at({ x, y }, hold);
    pen.oval(x, y, 1.9, 1.9, skin);
    if (armour && armour.shape !== "robe")
      pen.oval(shoulder, -17.5, 2.8, 2.1, lighter(sleeve, 0.15));
  };
  return {
    right() {
      const rest = side ? [1 - stride * 3.5, -11, 62] : [out * 8.3, -11 + stride, out * 22];
      const blow = side ? [9, -15, 92] : heading === SOUTH ? [-3, -9, -195] : [6, -26, -20];
      const [x, y, turn] = striking ? blow : rest;
      arm(side ? 0 : out * 6, x, y, () => {
        if (weapon)
          pen.at({ turn, scale: 0.9 }, () =>
            (WEAPONS[weapon.shape] ?? WEAPONS.sword)(pen, weapon.colour),
          );
      });
    },
    left() {
      const [x, y] = side ? [3 + stride * 3, -12] : [-out * 8.3, -11 - stride];
      arm(side ? 0 : -out * 6, x, y);
      if (!shield) return;
      pen.at({ x: side ? x + 3 : x, y: y - 1, scale: 0.62 }, () =>
        paintItem(pen, { ...shield, shape: "shield" }),
      );
    },
  };
}

/** @type {(pen: Pen, person: Person, heading: number) => void} */
function head(pen, person, heading) {
  const { skin, hair, cut = 0, helmet } = person;
  const side = heading !== NORTH && heading !== SOUTH;
  if (hair && cut === 1) pen.box(-8.8, -3, side ? 9 : 17.6, 12, hair, 3.5);
  if (hair && cut === 2 && !helmet) pen.oval(side ? -6.5 : 0, side ? -6.5 : -9, 3.6, 3.3, hair);
  if (has(person, "ears")) pen.both(() => pen.solid("M6-2l8-3q-1 6-8 7z", skin, 1));
  if (has(person, "horns")) pen.both(() => pen.solid("M3-6q5-1 5-7q5 6-1 10z", "#efe2c0", 1));
  pen.oval(0, 0, 8.2, 7.6, skin);
  if (heading !== NORTH) pen.at({ x: side ? 3.2 : 0 }, () => face(pen, person, side));

  if (hair) {
    const front =
      cut === 3 && !helmet
        ? "M-8.5 1l-1.5-7 3 .5 1-5 3.5 2.5 3-4 2.5 4 4-2v4l3.5.5-2 6.5-2-4-3 1-3-2-4 2-2.5-1z"
        : "M-8.5 2Q-10-9 0-9T8.5 2Q7-2 4-4Q0-1-5-3Q-7-1-8.5 2z";
    const profile = "M-6 6Q-11 0-8-5Q-4-10 2-9Q9-8 8.5-2Q4-4 0-2.5Q-1 0-2.5 1Q-3 5-6 6z";
    const back = `M-8.5 2Q-10-9 0-9T8.5 2Q8 ${cut === 1 ? 10 : 6} 0 ${cut === 1 ? 10 : 6}T-8.5 2z`;
    pen.solid(heading === NORTH ? back : side ? profile : front, hair, 1.2);
    pen.line("M-5-5.5q2-2 5-2", lighter(hair, 0.3), 1);
  }
  if (has(person, "crown")) pen.solid("M-6-6v-7l3 3 3-4 3 4 3-3v7z", "#f3c642", 1);
  if (helmet?.shape === "hat") {
    pen.at({ y: -9.5 }, () => paintItem(pen, helmet));
  } else if (helmet) {
    const rim = heading === NORTH ? "v5h-18z" : side ? "v-1h-10v6h-8z" : "v5h-2.5v-6h-13v6h-2.5z";
    pen.solid(`M-9-1a9 9 0 0 1 18 0${rim}`, helmet.colour ?? STEEL, 1.4);
    pen.line("M-5-5.5q2-2 4.5-2.2", "#ffffffbb", 1);
  }
}

/** @type {(pen: Pen, person: Person, side: boolean) => void} */
function face(pen, person, side) {
  const eyes = side ? [1.2] : [-3.1, 3.1];
  if (has(person, "skull")) {
    for (const x of eyes) {
      pen.spot(x, 0.5, 2.1, 2.3, "#2b2430");
      pen.spot(x, 0.8, 0.7, 0.7, person.eyes ?? "#ff6a4a");
    }
    pen.line("M-2 5v2M0 5v2.3M2 5v2", "#6a6070", 0.7);
    return;
  }
  for (const x of eyes) {
    pen.eye(x, 1.2, person.eyes, 1.15);
    pen.spot(side ? -0.8 : x * 1.6, 3.8, 1.4, 0.8, "#e8605044");
  }
  const mouth = side ? 2 : 0;
  if (has(person, "beard"))
    pen.solid("M-5 3.5q5 1.5 10 0q-1 8-5 8.5q-4-.5-5-8.5z", person.hair ?? "#d8d4d0", 1);
  else if (has(person, "mask"))
    pen.solid(`M-7.5 3.2h${side ? 12.5 : 15}q-2 5-6.5 6.5q-6-1.5-8-6.5z`, "#a8343c", 1);
  else pen.line(`M${mouth - 1.2} 4.6q1.2 1 2.4 0`, darker(person.skin, 0.55), 0.7);
  if (has(person, "tusks")) {
    for (const x of side ? [3] : [-2.8, 2.8]) pen.flat(`M${x - 0.9} 6l.9-3 .9 3z`, "#fffbe6");
  }
}
