// Quests, in full for the journal and in short for the tracker.

/** @import {Goal, Quest} from "./rules.js" */

import { element } from "./dom.js";
import { t, textOf } from "./text.js";

const TRACKED = 3;

/** @type {(quests: Quest[]) => HTMLElement[]} Those that are done come last. */
export function questLog(quests) {
  if (quests.length === 0) return [element("p", t("noQuests"))];
  return quests
    .toSorted((a, b) => Number(a.done) - Number(b.done))
    .map((quest) => entry(quest, element("p", textOf(quest.text))));
}

/** @type {(quests: Quest[]) => HTMLElement[]} */
export function questTracker(quests) {
  const active = quests.filter(({ done }) => !done);
  return active.slice(0, TRACKED).map((quest) => entry(quest, ""));
}

/** @type {(quest: Quest, story: Node | string) => HTMLElement} */
function entry({ title, goals, done }, story) {
  const lines = done ? [] : goals.map(goalLine);
  const made = element("article", element("h3", textOf(title)), story, ...lines);
  made.classList.toggle("done", done);
  return made;
}

/** @param {Goal} goal */
function goalLine({ text, have, need }) {
  const count = need > 1 ? element("b", `${Math.min(have, need)}/${need}`) : "";
  const line = element("div", element("span", textOf(text)), count);
  line.classList.toggle("done", have >= need);
  return line;
}
