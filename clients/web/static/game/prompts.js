/** @import {Key} from "./text.js" */

import { button, byId, element } from "./dom.js";
import { t } from "./text.js";

const LIFE_MS = 30_000;

/** Short questions over the game window, one for each topic. They do not hold play up. */
export class Prompts {
  /** @type {Map<string, HTMLElement>} */
  #open = new Map();

  /**
   * @param {string} topic
   * @param {string} question
   * @param {Partial<Record<Key, () => void>>} answers by their words. Each also ends the prompt
   */
  ask(topic, question, answers) {
    this.drop(topic);
    const buttons = Object.entries({ ...answers, close: () => {} }).map(([key, action]) => {
      const answer = () => {
        this.drop(topic);
        action();
      };
      const made = button(answer, t(/** @type {Key} */ (key)));
      made.name = key;
      return made;
    });
    const prompt = element("li", element("bdi", question), element("div", ...buttons));
    prompt.dataset.topic = topic;
    byId("prompts").append(prompt);
    this.#open.set(topic, prompt);
    setTimeout(() => this.#open.get(topic) === prompt && this.drop(topic), LIFE_MS);
  }

  /** @param {string} topic */
  has(topic) {
    return this.#open.has(topic);
  }

  /** @param {string} topic */
  drop(topic) {
    this.#open.get(topic)?.remove();
    this.#open.delete(topic);
  }

  clear() {
    for (const topic of this.#open.keys()) this.drop(topic);
  }
}
