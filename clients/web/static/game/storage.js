// A browser may refuse storage altogether. The game then plays on, and remembers nothing.

/** @typedef {"sessionStorage" | "localStorage"} Store */

/** @type {(store: Store, key: string) => string | undefined} */
export function recall(store, key) {
  try {
    return window[store].getItem(`pampa.${key}`) ?? undefined;
  } catch {
    return undefined;
  }
}

/** @type {(store: Store, key: string, value: string | undefined) => void} */
export function remember(store, key, value) {
  try {
    if (value === undefined) window[store].removeItem(`pampa.${key}`);
    else window[store].setItem(`pampa.${key}`, value);
  } catch (error) {
    console.warn(`${store}: ${error}`);
  }
}
