// Keyboard, mouse and touch.

/** @import {Point} from "../pampa/geometry.js" */
/** @import {Parts} from "./main.js" */

import { distance, EAST, NORTH, SOUTH, WEST } from "../pampa/geometry.js";
import { Kind } from "../pampa/messages.js";
import { byId, onPress } from "./dom.js";
import { isFriendly } from "./nearby.js";
import { offerRequests } from "./requests.js";

/** @type {Record<string, number | undefined>} By place on the keyboard, whatever its layout. */
const WALK_KEYS = {
  ArrowUp: NORTH,
  ArrowRight: EAST,
  ArrowDown: SOUTH,
  ArrowLeft: WEST,
  KeyW: NORTH,
  KeyD: EAST,
  KeyS: SOUTH,
  KeyA: WEST,
};
/** Pixels round the pad's centre in which a thumb means no direction. */
const DEAD_ZONE = 14;
/** The slope at which a thumb begins to mean a diagonal: the pad has eight equal parts. */
const DIAGONAL_SLOPE = Math.tan(Math.PI / 8);

/** @param {Parts} parts */
export function listenToKeys(parts) {
  const { pilot } = parts;
  /** @type {string[]} The walking keys that are down, the latest last. */
  let down = [];
  /** @param {string[]} keys */
  const hold = (keys) => {
    down = keys;
    pilot.held = down.flatMap((code) => WALK_KEYS[code] ?? []);
  };

  addEventListener("keydown", (event) => {
    const { code, key, target } = event;
    if (document.body.dataset.screen !== "play" || event.ctrlKey || event.metaKey || event.altKey)
      return;
    if (target instanceof HTMLInputElement) {
      if (key === "Escape") target.blur();
      return;
    }
    // A button that was reached with Tab keeps its own keys.
    if (target instanceof HTMLButtonElement && (key === " " || key === "Enter")) return;

    const direction = WALK_KEYS[code];
    if (direction !== undefined || key === " ") event.preventDefault();
    if (event.repeat) return;
    if (direction !== undefined && event.shiftKey) {
      pilot.turn(direction);
    } else if (direction !== undefined) {
      hold([...down, code]);
      pilot.press(direction);
    } else if (key === " ") {
      pilot.attacking = true;
      pilot.attack();
    } else if (key === "Enter" || key === "/") {
      if (key === "Enter") event.preventDefault();
      byId("line").focus();
    } else if (pressKey(parts, event)) {
      event.preventDefault();
    }
  });
  addEventListener("keyup", ({ code, key }) => {
    if (down.includes(code)) hold(down.filter((held) => held !== code));
    if (key === " ") pilot.attacking = false;
  });
  addEventListener("blur", () => {
    hold([]);
    pilot.attacking = false;
  });
}

/** @param {Parts} parts */
export function listenToPointer(parts) {
  const { pilot, screen } = parts;
  byId("scene").addEventListener("click", (event) => {
    const tile = screen.tileUnder(event);
    if (tile && screen.actors.own) tap(parts, screen.bodyUnder(event) ?? tile);
  });
  // A clicked button would keep the focus, and then take Space and Enter from the game.
  addEventListener("click", ({ detail }) => {
    if (detail > 0 && document.activeElement instanceof HTMLButtonElement)
      document.activeElement.blur();
  });

  const pad = byId("pad");
  /** @param {PointerEvent} event */
  const steer = ({ clientX, clientY }) => {
    const { left, top, width, height } = pad.getBoundingClientRect();
    const thumb = { x: clientX - left - width / 2, y: clientY - top - height / 2 };
    const directions = padDirections(thumb);
    if (directions.length > 0 && `${directions}` !== `${pilot.held}`) pilot.press(...directions);
    pilot.held = directions;
  };
  whileHeld(pad, steer, () => {
    pilot.held = [];
  });
  pad.addEventListener(
    "pointermove",
    (event) => pad.hasPointerCapture(event.pointerId) && steer(event),
  );

  const attack = () => {
    pilot.attacking = true;
    pilot.attack();
  };
  whileHeld(byId("attack"), attack, () => {
    pilot.attacking = false;
  });
  onPress(byId("take"), () => pilot.interact());
}

/** @type {(parts: Parts, event: KeyboardEvent) => boolean} Whether the key was the game's. */
function pressKey(parts, { code, key, shiftKey, target }) {
  const { affairs, bank, caster, hotbar, journal, machinery, menu, pilot, prompts } = parts;
  if (/^Digit[1-9]$/.test(code)) {
    const index = Number(code.at(-1)) - 1;
    if (affairs.menu && !affairs.trade) menu.choose(index);
    else hotbar.press(index);
    return true;
  }
  // With no foe near, or from a button, Tab moves the focus as it does on any page.
  if (key === "Tab") return !shiftKey && target === document.body && caster.chooseNext();
  /** @type {Record<string, (() => void) | undefined>} */
  const actions = {
    e: () => pilot.interact(),
    j: () => journal.toggle("quests"),
    k: () => journal.toggle("spells"),
    m: () => machinery.toggle(),
    escape() {
      affairs.closeMenu();
      journal.open(undefined);
      bank.close();
      prompts.clear();
      caster.chosen = undefined;
    },
  };
  const action = actions[key.toLowerCase()];
  action?.();
  return action !== undefined;
}

/** @type {(parts: Parts, place: Point) => void} */
function tap({ client, caster, pilot, prompts }, place) {
  pilot.choose(place);
  prompts.drop("player");
  if (client.pose && distance(place, client.pose) === 0) caster.chosen = undefined;
  const { goal } = pilot;
  if (!goal || !("id" in goal) || isFriendly(client, goal)) return;
  if (goal.kind === Kind.CHARACTER) offerRequests(client, prompts, goal);
  if (goal.kind === Kind.CHARACTER || goal.kind === Kind.CREATURE) caster.chosen = goal.id;
}

/**
 * @param {{x: number, y: number}} thumb in pixels from the pad's centre
 * @returns {number[]} the nearest direction comes last
 */
export function padDirections({ x, y }) {
  if (Math.hypot(x, y) < DEAD_ZONE) return [];
  const [across, along] = [x > 0 ? EAST : WEST, y < 0 ? NORTH : SOUTH];
  const both = Math.abs(x) > Math.abs(y) ? [along, across] : [across, along];
  const slope = Math.min(Math.abs(x / y), Math.abs(y / x));
  return slope > DIAGONAL_SLOPE ? both : both.slice(1);
}

/** @type {(target: HTMLElement, begin: (event: PointerEvent) => void, end: () => void) => void} */
function whileHeld(target, begin, end) {
  target.addEventListener("pointerdown", (event) => {
    target.setPointerCapture(event.pointerId);
    begin(event);
  });
  for (const name of ["pointerup", "pointercancel"]) target.addEventListener(name, end);
  target.addEventListener("contextmenu", (event) => event.preventDefault());
}
