// Quests, in full for the journal and in short for the tracker.

/** @import {Goal, Quest} from "./rules.js" */

import { button, element } from "./dom.js";
import { t, textOf } from "./text.js";

const TRACKED = 3;

/**
 * Those that are done come last.
 * @type {(quests: Quest[], followed: Quest | undefined, follow: (id: string) => void) => HTMLElement[]}
 */
export function questLog(quests, followed, follow) {
  if (quests.length === 0) return [element("p", t("noQuests"))];
  return quests
    .toSorted((a, b) => Number(a.done) - Number(b.done))
    .map((quest) => {
      const made = entry(quest, element("p", textOf(quest.text)));
      if (quest.done) return made;
      const choice = button(() => follow(quest.id), t("follow"));
      choice.ariaPressed = `${quest === followed}`;
      made.prepend(choice);
      return made;
    });
}

/** @type {(active: Quest[]) => HTMLElement[]} One whose goals are met shows its first line. */
export function questTracker(active) {
  return active.slice(0, TRACKED).map((quest) => {
    const isMet = quest.goals.every(({ have, need }) => have >= need);
    if (!isMet) return entry(quest, "");
    return entry({ ...quest, goals: [] }, element("p", textOf(quest.text).split("\n")[0]));
  });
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
