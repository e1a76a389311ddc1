// The shipped game's page: joins its screens to a client, and keeps time.

import { Client } from "../pampa/client.js";
import { Actors } from "./actors.js";
import { Affairs } from "./affairs.js";
import { Bank } from "./bank.js";
import { BankPanel } from "./bank-panel.js";
import { Caster } from "./caster.js";
import { Chat } from "./chat.js";
import { byId } from "./dom.js";
import { Hotbar } from "./hotbar.js";
import { showHud } from "./hud.js";
import { listenToKeys, listenToPointer } from "./input.js";
import { Inventory } from "./inventory.js";
import { Journal } from "./journal.js";
import { LoginForm } from "./login.js";
import { Machinery } from "./machinery.js";
import { MenuPanel } from "./menu-panel.js";
import { PartyPlate } from "./party-plate.js";
import { Pilot } from "./pilot.js";
import { Prompts } from "./prompts.js";
import { listenToRequests } from "./requests.js";
import { BOAT, carried } from "./rules.js";
import { Screen } from "./screen.js";
import { switchLanguage, translatePage } from "./text.js";
import { TradePanel } from "./trade-panel.js";

const PANELS_MS = 200;

const client = new Client(location.href);
const actors = new Actors(client);
const affairs = new Affairs(client);
const bank = new Bank(client);
const pilot = new Pilot(client, actors);
const caster = new Caster(client, affairs);
const machinery = new Machinery(client);
const screen = new Screen(client, { actors, affairs, caster, machinery, pilot });
const prompts = new Prompts();
const hotbar = new Hotbar(client, prompts, cast);
const inventory = new Inventory(client, hotbar);
const journal = new Journal(client, affairs, hotbar, cast);
const menu = new MenuPanel(client, affairs);
const login = new LoginForm(client);
const chat = new Chat(client, { inventory, bank, login });
const panels = [
  ...[hotbar, inventory, journal, menu],
  ...[
    new BankPanel(client, bank),
    new TradePanel(client, affairs),
    new PartyPlate(affairs, actors),
  ],
];
const parts = {
  ...{ client, actors, affairs, bank, pilot, caster, machinery },
  ...{ screen, prompts, hotbar, journal, menu, chat },
};
/** @typedef {typeof parts} Parts */

for (const event of /** @type {const} */ (["details", "world"])) {
  client.on(event, () => {
    client.sails = carried(client, BOAT) > 0;
  });
}
for (const event of /** @type {const} */ (["details", "world", "status", "event"])) {
  client.on(event, showPanels);
}
client.on("status", (status) => {
  if (status === "out" && machinery.open) machinery.toggle();
});
listenToRequests(client, prompts);
listenToKeys(parts);
listenToPointer(parts);
for (const event of ["click", "keydown"]) addEventListener(event, showPanels);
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
  showPanels();
  if (machinery.open) machinery.showLegend(now);
});

function showPanels() {
  showHud(client);
  for (const panel of panels) panel.show();
}

/** @param {number} spell */
function cast(spell) {
  pilot.standOff();
  caster.cast(spell);
}

// For the browser's console, and for tests.
Object.assign(globalThis, { pampa: parts });
