// The shipped game's page: joins its screens to a client, and keeps time.

import { Client } from "../pampa/client.js";
import { Actors } from "./actors.js";
import { Bank } from "./bank.js";
import { BankPanel } from "./bank-panel.js";
import { Chat } from "./chat.js";
import { byId } from "./dom.js";
import { showHud } from "./hud.js";
import { listenToKeys, listenToPointer } from "./input.js";
import { Inventory } from "./inventory.js";
import { LoginForm } from "./login.js";
import { Machinery } from "./machinery.js";
import { Pilot } from "./pilot.js";
import { hasBoat } from "./rules.js";
import { Screen } from "./screen.js";
import { switchLanguage, translatePage } from "./text.js";

const PANELS_MS = 200;

const client = new Client(location.href);
const actors = new Actors(client);
const pilot = new Pilot(client, actors);
const machinery = new Machinery(client);
const screen = new Screen(client, actors, pilot, machinery);
const inventory = new Inventory(client);
const bank = new Bank(client);
const bankPanel = new BankPanel(client, bank);
const login = new LoginForm(client);
const chat = new Chat(client, { inventory, bank, login });

for (const event of /** @type {const} */ (["details", "world"])) {
  client.on(event, () => {
    client.sails = hasBoat(client);
    showHud(client);
  });
}
client.on("status", (status) => {
  if (status === "out" && machinery.open) machinery.toggle();
  showHud(client);
});
listenToKeys(pilot, machinery, inventory);
listenToPointer(pilot, screen);
byId("open-machinery").addEventListener("click", () => machinery.toggle());
byId("language").addEventListener("click", () => {
  switchLanguage();
  login.show();
});

translatePage();
login.show();
client.loadWorld();

let [lastFrame, lastPanels] = [performance.now(), 0];
requestAnimationFrame(function frame() {
  requestAnimationFrame(frame);
  const now = performance.now();
  actors.advance(now - lastFrame, now);
  machinery.advance(now - lastFrame, now);
  lastFrame = now;
  pilot.advance(now);
  screen.draw(now);
  if (now - lastPanels < PANELS_MS) return;
  lastPanels = now;
  showHud(client);
  inventory.show();
  bankPanel.show();
  if (machinery.open) machinery.showLegend(now);
});

// For the browser's console, and for tests.
Object.assign(globalThis, { pampa: { client, actors, pilot, machinery, screen, chat, bank } });
