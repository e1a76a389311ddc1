/** @import {Client} from "../pampa/client.js" */
/** @import {World} from "../pampa/world.js" */
/** @import {Actors} from "./actors.js" */
/** @import {Affairs} from "./affairs.js" */
/** @import {Caster} from "./caster.js" */
/** @import {Machinery} from "./machinery.js" */
/** @import {Pilot} from "./pilot.js" */

import { newCanvas } from "../art/pen.js";
import { Camera } from "./camera.js";
import { drawCast } from "./casts.js";
import { drawMinimap } from "./chart.js";
import { byId, contextOf } from "./dom.js";
import { Labels } from "./labels.js";
import { Scene } from "./scene.js";

/** In pixels. A larger window is stretched, which spares memory. */
const LARGEST_TILE = 96;
/** Between frames while nothing moves but water and flames, to spare the battery. */
const IDLE_FRAME_MS = 90;
const MINIMAP_MS = 200;

/** Fits the game window to the page, and draws on it the scene or the machinery. */
export class Screen {
  /** @type {Camera | undefined} That of the last frame. */
  camera;
  #context = contextOf("scene");
  #minimap = contextOf("minimap");
  /** @type {Scene | undefined} */
  scene;
  /** @type {HTMLCanvasElement | undefined} The scene, while it shrinks into the machinery. */
  #still;
  #size = 0;
  #drawnAt = 0;
  #mappedAt = 0;
  #busyUntil = 0;

  /**
   * @param {Client} client
   * @param {{actors: Actors, affairs: Affairs, caster: Caster, machinery: Machinery, pilot: Pilot}} shown
   */
  constructor(client, { actors, affairs, caster, machinery, pilot }) {
    this.affairs = affairs;
    this.caster = caster;
    this.client = client;
    this.actors = actors;
    this.pilot = pilot;
    this.machinery = machinery;
    new ResizeObserver(() => this.fit()).observe(byId("stage"));
    client.on("world", () => this.fit());
  }

  fit() {
    const [columns, rows] = this.client.world?.manifest.window_size ?? [17, 13];
    const { clientWidth, clientHeight } = byId("stage");
    // Behind the login form it covers the page.
    const choose = document.body.dataset.screen === "login" ? Math.max : Math.min;
    const pixels = choose(clientWidth / columns, clientHeight / rows) * devicePixelRatio;
    const whole = Math.max(8, choose === Math.max ? Math.ceil(pixels) : Math.floor(pixels));
    const { style } = byId("window");
    style.width = `${(whole * columns) / devicePixelRatio}px`;
    style.height = `${(whole * rows) / devicePixelRatio}px`;
    this.#size = Math.min(LARGEST_TILE, whole);
    const [{ canvas }, width, height] = [this.#context, this.#size * columns, this.#size * rows];
    if (canvas.width === width && canvas.height === height) return;
    Object.assign(canvas, { width, height });
    // Sizing a canvas clears it, and the page is painted before the next frame.
    this.#drawnAt = -Infinity;
    this.draw(performance.now());
  }

  /** @param {number} now */
  draw(now) {
    const { client, actors, machinery } = this;
    const { world } = client;
    if (!world || !this.#size) return;
    const { plane, ...centre } = actors.own
      ? { plane: actors.plane, x: actors.own.motion.x, y: actors.own.motion.y }
      : world.manifest.start;
    const window = new Camera(this.#context.canvas, plane, centre, this.#size);
    if (this.#isBusy(window, now)) this.#busyUntil = now + 300;
    if (now > this.#busyUntil && now - this.#drawnAt < IDLE_FRAME_MS) return;
    this.#drawnAt = now;

    const tile = { plane, x: Math.round(centre.x), y: Math.round(centre.y) };
    world.prefetch(tile);
    // After a far teleport the last picture stays until the new place can be shown whole.
    if (!world.isLoaded(tile, Math.max(...world.manifest.window_size))) return;

    if (machinery.zoom === 0) {
      this.#still = undefined;
      this.#drawScene(window, world, now);
    } else {
      this.#drawMachinery(
        window,
        new Camera(window, plane, centre, machinery.tileSize(window, world)),
        world,
        now,
      );
    }
    if (now - this.#mappedAt < MINIMAP_MS) return;
    this.#mappedAt = now;
    if (machinery.open) machinery.drawPlane(this.#minimap, world, actors);
    else drawMinimap(this.#minimap, world, actors, this.affairs);
  }

  /** @param {MouseEvent} event */
  tileUnder({ offsetX, offsetY }) {
    const { width, clientWidth } = this.#context.canvas;
    return this.camera?.tileAt((offsetX * width) / clientWidth, (offsetY * width) / clientWidth);
  }

  /**
   * The entity of the body that is drawn there. A walking one is not where its tile is.
   * @param {MouseEvent} event
   */
  bodyUnder({ offsetX, offsetY }) {
    const { camera, actors } = this;
    if (!camera) return undefined;
    const scale = camera.width / this.#context.canvas.clientWidth;
    return [...actors.all.values()].find((actor) => {
      const east = (offsetX * scale - camera.toX(actor.motion.x)) / camera.size;
      const south = (offsetY * scale - camera.toY(actor.motion.y)) / camera.size;
      const under = east >= 0 && east < 1 && south > -0.3 && south < 1;
      return under && actor.isBody && !actor.isDead && actor !== actors.own;
    })?.entity;
  }

  /** @type {(window: Camera, now: number) => boolean} */
  #isBusy(window, now) {
    const { actors, machinery } = this;
    const effects = actors.floats.length + actors.casts.length;
    if (!this.pilot.isIdle || effects > 0 || machinery.zoom !== Number(machinery.open)) return true;
    return [...actors.all.values()].some(
      ({ motion, struckAt }) => (motion.moving || now - struckAt < 100) && window.shows(motion, 1),
    );
  }

  /** @type {(camera: Camera, world: World, now: number) => void} */
  #drawScene(camera, world, now) {
    const { actors, affairs, pilot } = this;
    if (this.scene?.camera.size !== camera.size) {
      this.scene = new Scene(this.#context, world, camera);
    }
    if (this.scene.world !== world) this.scene.changeWorld(world);
    this.camera = camera;
    this.scene.camera = camera;
    const seen = this.scene.draw(actors.all.values(), actors.own, now);
    const labels = new Labels(this.#context, camera, world);
    const { goal } = pilot;
    if (goal && "id" in goal) labels.mark(actors.all.get(goal.id)?.motion ?? goal, "#ff6a5acc");
    else if (goal) labels.mark(goal, "#fffaeccc");
    const target = seen.find(({ entity }) => entity.id === this.caster.chosen);
    if (target) labels.point(target);
    for (const cast of actors.casts) drawCast(this.#context, camera, cast, now);
    const { destination } = affairs;
    if (destination && actors.own) labels.lead(actors.own, destination);
    labels.draw(seen, actors, affairs, now);
  }

  /** @type {(window: Camera, camera: Camera, world: World, now: number) => void} */
  #drawMachinery(window, camera, world, now) {
    const [context, { zoom }] = [this.#context, this.machinery];
    if (zoom < 1) {
      this.#drawScene(window, world, now);
      const still = this.#still?.getContext("2d") ?? newCanvas(window.width, window.height);
      still.drawImage(context.canvas, 0, 0);
      this.#still = still.canvas;
    }
    this.camera = camera;
    this.machinery.draw(context, camera, world, this.actors, now);
    if (zoom === 1 || !this.#still) return;
    const [width, height] = [window.width, window.height].map(
      (side) => (side * camera.size) / window.size,
    );
    context.globalAlpha = 1 - zoom ** 2;
    context.drawImage(
      this.#still,
      (window.width - width) / 2,
      (window.height - height) / 2,
      width,
      height,
    );
    context.globalAlpha = 1;
  }
}
