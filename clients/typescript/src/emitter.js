/**
 * Named events, each with its own arguments.
 * @template {Record<string, any[]>} Events
 */
export class Emitter {
  /** @type {Map<keyof Events, ((...values: any) => void)[]>} */
  #listeners = new Map();

  /**
   * @template {keyof Events} Name
   * @param {Name} name
   * @param {(...values: Events[Name]) => void} listener
   * @returns {() => void} removes the listener
   */
  on(name, listener) {
    this.#listeners.set(name, [...(this.#listeners.get(name) ?? []), listener]);
    return () => {
      this.#listeners.set(name, this.#listeners.get(name)?.filter((it) => it !== listener) ?? []);
    };
  }

  /**
   * @template {keyof Events} Name
   * @param {Name} name
   * @param {Events[Name]} values
   */
  emit(name, ...values) {
    for (const listener of this.#listeners.get(name) ?? []) {
      // A fault in a screen must not leave the view with half an update.
      try {
        listener(...values);
      } catch (error) {
        console.error(error);
      }
    }
  }
}
