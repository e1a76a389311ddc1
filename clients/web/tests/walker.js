import "./english.js";
import { ENTRY, welcomed } from "../../typescript/tests/gateway.js";
import { Actors } from "../static/game/actors.js";
import { Pilot } from "../static/game/pilot.js";

export const FRAME_MS = 10;

/** The page's client, actors and pilot, at (40, 30), on a clock that runs only by `run`. */
export async function walker(context, { flags, details = {}, entered = [] } = {}) {
  const { client, socket } = await welcomed(context, flags);
  const actors = new Actors(client);
  const pilot = new Pilot(client, actors);
  socket.deliver(...ENTRY, { details }, { update: { entered } });
  let now = 0;

  /** Returns where the entity was drawn in each frame. The default is the player's own. */
  const run = (ms, { id = 1, frameMs = FRAME_MS, each } = {}) =>
    Array.from({ length: ms / frameMs }, () => {
      now += frameMs;
      actors.advance(frameMs, now);
      pilot.advance(now);
      each?.(now);
      const { x, y } = actors.all.get(id).motion;
      return { x, y };
    });

  /** Answers every command as the client predicted it. */
  const agree = () => {
    const { command, after } = client.prediction.pending.at(-1) ?? {};
    if (!command) return;
    socket.deliver({ position: { answered: command.number, tile: after, heading: after.heading } });
  };
  return { client, socket, actors, pilot, run, agree };
}

/** Whether a list of numbers never falls. */
export const rises = (values) => values.every((value, at) => at === 0 || value >= values[at - 1]);

/** The furthest that a body went from one frame to the next. */
export const longestStride = (frames) =>
  Math.max(
    ...frames.slice(1).map(({ x, y }, at) => Math.hypot(x - frames[at].x, y - frames[at].y)),
  );
