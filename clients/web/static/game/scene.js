/** @import {World} from "../pampa/world.js" */
/** @import {Sprite} from "../art/sprites.js" */
/** @import {Actor} from "./actors.js" */
/** @import {Camera} from "./camera.js" */

import { cliffSprite, doorSprite, fenceSprite, joinsOf, wallSprite } from "../art/buildings.js";
import { featureSprite, RIPPLE } from "../art/features.js";
import { bodySprite, isRestless, itemSprite } from "../art/figures.js";
import { GroundPainter } from "../art/ground.js";
import { itemLook } from "../art/looks.js";
import { hash } from "../art/pen.js";
import { Sprites } from "../art/sprites.js";
import { GROUND_COLOURS } from "../art/textures.js";
import { DX, DY } from "../pampa/geometry.js";
import { Kind } from "../pampa/messages.js";
import { Feature, Ground, Level, Terrain } from "../pampa/region.js";
import { piecesOf } from "./figure.js";
import { Layers } from "./layers.js";
import { coverOf, isHouse, Roofs } from "./roofs.js";
import { numberOf } from "./rules.js";

/** Tiles beyond the window from which a tree or a dragon can reach into it. */
const MARGIN = 3;
const STRIKE_MS = 220;
const FLASH_MS = 140;
const ROCK_COLOURS = {
  [Ground.CAVE]: "#4c445a",
  [Ground.SNOW]: "#d4e0ec",
  [Ground.SAND]: "#c9a070",
};

/** Draws the game window at one size. */
export class Scene {
  #context;
  #sprites;
  #ground;
  /** @type {Layers | undefined} */
  #layers;
  #isInCave = false;
  #now = 0;

  /**
   * @param {CanvasRenderingContext2D} context
   * @param {World} world
   * @param {Camera} camera
   */
  constructor(context, world, camera) {
    this.#context = context;
    this.world = world;
    this.camera = camera;
    this.roofs = new Roofs(world);
    this.#sprites = new Sprites(camera.size);
    this.#ground = new GroundPainter(world, camera.size);
  }

  /** @param {World} world what has been painted is kept, where it still holds */
  changeWorld(world) {
    this.world = world;
    this.roofs = new Roofs(world);
    this.#ground.world = world;
  }

  /**
   * @param {Iterable<Actor>} actors
   * @param {Actor | undefined} own
   * @param {number} now
   * @returns {Actor[]} those that can be seen
   */
  draw(actors, own, now) {
    const [context, { camera, world }] = [this.#context, this];
    const { plane } = camera;
    const player = own && { plane, x: Math.round(own.motion.x), y: Math.round(own.motion.y) };
    this.roofs.advance(player, now - this.#now);
    this.#now = now;
    const layers = world.atlas && new Layers(context, camera, world, world.atlas, now);
    this.#layers = layers;

    context.fillStyle = GROUND_COLOURS[Ground.VOID];
    context.fillRect(0, 0, camera.width, camera.height);
    if (!layers?.coversGround()) {
      this.#ground.draw(context, plane, camera.left, camera.top, now);
      this.#drawRipples();
    }
    layers?.draw(Level.BELOW);

    const seen = [...actors].filter(
      (actor) => camera.shows(actor.motion, MARGIN) && !this.#isIndoors(actor),
    );
    seen.sort((a, b) => a.motion.y - b.motion.y || Number(a.isBody) - Number(b.isBody));
    const { west, north, east, south } = camera.span(Math.max(MARGIN, layers?.margin ?? 0));
    for (let y = north, next = 0; y <= south; y++) {
      for (let x = west; x <= east; x++) this.#drawFeature(x, y);
      while (next < seen.length && seen[next].motion.y <= y) {
        const actor = seen[next++];
        this.#faded(actor.opacity, () => this.#drawActor(actor, seen));
      }
      layers?.draw(Level.AMONG, y);
      for (let x = west; x <= east; x++) this.#drawRoof(x, y);
    }
    layers?.draw(Level.ABOVE);
    if (!player || !this.roofs.at(player)) layers?.draw(Level.ROOF);
    // Faintly once more, so that no tree or roof ever hides the player.
    if (own) this.#faded(0.35 * own.opacity, () => this.#drawBody(own));
    // A live tile, such as a dragon's fire, does not light the cave up.
    if (!player || !world.liveTiles.at(plane, player.x, player.y)) {
      this.#isInCave =
        player !== undefined && world.ground(plane, player.x, player.y) === Ground.CAVE;
    }
    if (this.#isInCave && !layers) this.#drawGloom();
    return seen;
  }

  /** @param {Actor} actor */
  #isIndoors({ entity, motion }) {
    const [x, y] = [Math.round(motion.x), Math.round(motion.y)];
    if (entity.kind === Kind.FIXTURE || this.#layers) return false;
    return this.#isRoofed(x, y) && this.#isRoofed(x, y + 1);
  }

  /** @type {(x: number, y: number) => boolean} */
  #isRoofed(x, y) {
    return coverOf(this.roofs.at({ plane: this.camera.plane, x, y })) > 0.7;
  }

  #drawRipples() {
    const { west, north, east, south } = this.camera.span(0);
    for (let y = north; y <= south; y++) {
      for (let x = west; x <= east; x++) {
        const ground = this.world.ground(this.camera.plane, x, y);
        if (ground !== Ground.WATER && ground !== Ground.SHALLOWS) continue;
        const age = (this.#now / 5200 + hash(x, y, 30)) % 1;
        if (age > 0.5) continue;
        const [east, south] = [
          hash(x, y, 31) * 0.2 - 0.25 + age * 0.6,
          hash(x, y, 32) * 0.5 - 0.25,
        ];
        this.#put(RIPPLE, x + east, y + south, 0.6 * Math.sin(age * 2 * Math.PI));
      }
    }
  }

  /** @type {(x: number, y: number) => void} */
  #drawFeature(x, y) {
    const [world, { plane }, layers] = [this.world, this.camera, this.#layers];
    const live = world.liveTiles.at(plane, x, y);
    if (live?.graphic && layers?.drawGraphic(live.graphic, x, y)) return;
    const scenery = !live && layers?.sceneryAt(x, y);
    if (scenery) layers?.drawObject(scenery, x, y);
    const feature = world.feature(plane, x, y);
    if (feature === Feature.NONE || (!live && layers?.coversFeature(x, y))) return;

    const [ground, seed] = [world.ground(plane, x, y), hash(x, y)];
    const joins = () =>
      joinsOf((way) => world.feature(plane, x + DX[way], y + DY[way]) === feature);
    if (feature === Feature.WALL) {
      const outdoors =
        ground === Ground.CAVE || plane !== world.manifest.start.plane ? "crypt" : "stone";
      const housed = ground === Ground.BOARDS || isHouse(this.roofs.at({ plane, x, y }));
      const style = housed ? "house" : outdoors;
      this.#put(wallSprite(joins(), style, x % 3, this.#isRoofed(x, y)), x, y);
    } else if (feature === Feature.CLIFF) {
      this.#put(
        cliffSprite(joins(), ROCK_COLOURS[ground] ?? "#a0968a", Math.floor(seed * 3)),
        x,
        y,
      );
    } else if (feature === Feature.FENCE) {
      this.#put(fenceSprite(joins()), x, y);
    } else {
      const sprite = featureSprite(feature, ground, seed, this.#now);
      if (sprite) this.#put(sprite, x, y);
    }
  }

  /** @type {(x: number, y: number) => void} */
  #drawRoof(x, y) {
    const tile = { plane: this.camera.plane, x, y };
    const building = this.roofs.at(tile);
    const cover = coverOf(building);
    if (!building || cover === 0 || this.#layers?.coversFeature(x, y)) return;
    this.#put(this.roofs.sprite(tile, building), x, y - building.lift / 2, cover);
  }

  /** @type {(actor: Actor, seen: Actor[]) => void} */
  #drawActor(actor, seen) {
    const { entity, motion } = actor;
    const definition = this.world.definitions.objects[entity.definition];
    if (actor.isBody) {
      this.#drawBody(actor);
    } else if (entity.kind === Kind.ITEM) {
      if (this.#layers?.drawObject(entity.definition, entity.x, entity.y)) return;
      const bob = Math.sin(this.#now / 420 + entity.x) * 0.025;
      this.#put(itemSprite(itemLook(entity.definition, definition)), motion.x, motion.y + bob);
    } else {
      /** @param {number} east */
      const joined = (east) =>
        seen.some(
          ({ entity: { kind, x, y } }) =>
            kind === Kind.FIXTURE && x === entity.x + east && y === entity.y,
        );
      const shown =
        numberOf(definition, entity.solid ? "indexcerrada" : "indexabierta") || entity.definition;
      // An atlas has one graphic for the whole door, which stands on its eastern tile.
      const graphic = numberOf(this.world.definitions.objects[shown], "grhindex");
      if (!this.world.atlas?.has(graphic))
        this.#put(
          doorSprite(!entity.solid, joined(-1), this.#isRoofed(entity.x, entity.y)),
          entity.x,
          entity.y,
        );
      else if (!joined(1)) this.#layers?.drawObject(shown, entity.x, entity.y);
    }
  }

  /** @param {Actor} actor */
  #drawBody(actor) {
    const { entity, motion, west } = actor;
    const [look, now] = [actor.look(this.world), this.#now];
    const terrain = this.world.terrain(
      this.camera.plane,
      Math.round(motion.x),
      Math.round(motion.y),
    );
    const afloat = (terrain & Terrain.WATER) !== 0;
    const idle = afloat || isRestless(look) ? Math.floor(now / 240 + (entity.id % 4)) : 0;
    const walks = motion.moving && !motion.sliding && !afloat;
    const frame = (walks ? Math.floor(motion.travelled * 2.6) + 1 : idle) % 4;
    const strike = (now - actor.struckAt) / STRIKE_MS;
    const lunge = strike < 1 ? Math.sin(strike * Math.PI) * 0.22 : 0;
    const { heading } = entity;
    const [x, y] = [motion.x + DX[heading] * lunge, motion.y + DY[heading] * lunge];
    // In the world's own art, a character on water is in Pampa's boat.
    const isInBoat = afloat && entity.kind === Kind.CHARACTER;
    if (!isInBoat && this.#drawFigure(actor, x, y, walks ? now : 0)) return;
    const hurt = now - actor.hurtAt < FLASH_MS;
    const sprite = bodySprite(look, {
      heading,
      frame,
      striking: strike < 1,
      west,
      afloat,
      hurt,
      dead: actor.isDead,
    });
    this.#put(sprite, x, y);
  }

  /** @type {(actor: Actor, x: number, y: number, ms: number) => boolean} Whether the atlas has it. */
  #drawFigure(actor, x, y, ms) {
    const [{ atlas, definitions }, { camera }] = [this.world, this];
    const pieces = atlas ? piecesOf(actor, definitions, atlas) : [];
    for (const { graphic, east, south } of pieces) {
      atlas?.draw(
        this.#context,
        graphic,
        camera.toX(x + east),
        camera.toY(y + south),
        camera.size,
        ms,
      );
    }
    return pieces.length > 0;
  }

  #drawGloom() {
    const [context, { width, height }] = [this.#context, this.camera];
    const gloom = context.createRadialGradient(
      width / 2,
      height / 2,
      height / 5,
      width / 2,
      height / 2,
      width * 0.62,
    );
    gloom.addColorStop(0, "#0c081800");
    gloom.addColorStop(1, "#0c0818b8");
    context.fillStyle = gloom;
    context.fillRect(0, 0, width, height);
  }

  /** @type {(sprite: Sprite, x: number, y: number, opacity?: number) => void} */
  #put(sprite, x, y, opacity = 1) {
    const before = this.#context.globalAlpha;
    this.#context.globalAlpha = before * opacity;
    this.#sprites.draw(this.#context, sprite, this.camera.toX(x), this.camera.toY(y));
    this.#context.globalAlpha = before;
  }

  /** @type {(opacity: number, draw: () => void) => void} */
  #faded(opacity, draw) {
    this.#context.globalAlpha = opacity;
    draw();
    this.#context.globalAlpha = 1;
  }
}
