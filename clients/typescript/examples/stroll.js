// Registers, says "hola", walks for five seconds, and prints the characters that it saw.

/** @import {Command, Event} from "pampa-client/adventure" */

import { Client, DIRECTIONS, JsonGame, Kind, StepTimer } from "pampa-client";

const WALK_MS = 5000;

/** @type {{argv: string[], env: Record<string, string | undefined>, exit: (code: number) => never}} */
const process = Reflect.get(globalThis, "process");
const [url, name] = process.argv.slice(2);
if (!name || !URL.canParse(url)) {
  console.error("usage: stroll HTTP_URL PLAYER");
  process.exit(2);
}

const client = new Client(url);
/** @type {JsonGame<Command, Event>} */
const game = new JsonGame(client);
const seen = new Set();
client.view.on("entered", (entity) => entity.kind === Kind.CHARACTER && seen.add(entity.name));
client.on("status", (status, failure) => {
  if (status !== "out") return;
  if (failure) console.error(`${failure.code}: ${failure.detail}`);
  process.exit(failure ? 1 : 0);
});

client.logIn({ register: { name, password: process.env.PAMPA_PASSWORD || crypto.randomUUID() } });
await new Promise((entered) => client.on("status", (status) => status === "playing" && entered(0)));
game.send({ type: "say", text: "hola" });

const [timer, start] = [new StepTimer(), performance.now()];
for (let now = start; now < start + WALK_MS; now = performance.now()) {
  const step = { step: DIRECTIONS[Math.floor((now - start) / 1000) % 4] };
  if (timer.isDue(now, client.stepMs) && client.act(step)) timer.stepped(now, step);
  await new Promise((wake) => setTimeout(wake, 16));
}
for (const character of seen) console.log(character);
client.logOut();
