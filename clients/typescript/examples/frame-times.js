// Walks for a while, and prints what each frame spent on the network and the table of entities.
// Arguments: HTTP_URL PLAYER SECONDS.

import { Client, DIRECTIONS, StepTimer } from "pampa-client";

const FRAME_MS = 1000 / 60;

/** @type {string[]} */
const [url, name, seconds] = Reflect.get(globalThis, "process").argv.slice(2);
const start = performance.now();
const times = new Array(Math.ceil((Number(seconds) * 1000) / FRAME_MS)).fill(0);

/** @param {() => void} work is added to the time of the frame in which it begins */
function timed(work) {
  const began = performance.now();
  work();
  const frame = Math.floor((began - start) / FRAME_MS);
  if (frame < times.length) times[frame] += performance.now() - began;
}

const client = new Client(url, (address) => {
  const socket = new WebSocket(address);
  // By then the client has put its own handler in place.
  queueMicrotask(() => {
    const handle = socket.onmessage;
    socket.onmessage = (message) => timed(() => handle?.call(socket, message));
  });
  return socket;
});
let moves = 0;
client.view.on("moved", () => moves++);
client.logIn({ register: { name, password: "correct horse" } });

const timer = new StepTimer();
for (let now = start; now < start + Number(seconds) * 1000; now = performance.now()) {
  const step = { step: DIRECTIONS[Math.floor(now / 1000) % 4] };
  timed(() => timer.isDue(now, client.stepMs) && client.act(step) && timer.stepped(now, step));
  await new Promise((wake) => setTimeout(wake, FRAME_MS));
}

const sorted = times.toSorted((a, b) => a - b).map((ms) => Number(ms.toFixed(3)));
const report = {
  entities: client.view.entities.size,
  moves,
  frames: sorted.length,
  p50_ms: sorted[sorted.length >> 1],
  p99_ms: sorted[Math.floor(sorted.length * 0.99)],
  longest_ms: sorted.at(-1),
  round_trip_ms: client.connection.roundTripMs,
};
console.log(JSON.stringify(report));
client.logOut();
