// Everything that reaches the page goes in as text, never as markup.

/**
 * @template {HTMLElement} [T=HTMLElement]
 * @param {string} id
 * @param {new () => T} [type]
 * @returns {T}
 */
export function byId(id, type) {
  const found = document.getElementById(id);
  if (!(found instanceof (type ?? HTMLElement))) throw new Error(`the page has no #${id}`);
  return /** @type {T} */ (found);
}

/**
 * @template {keyof HTMLElementTagNameMap} Tag
 * @param {Tag} tag
 * @param {(Node | string)[]} children
 */
export function element(tag, ...children) {
  const made = document.createElement(tag);
  made.append(...children);
  return made;
}

/** @type {(action: () => void, ...children: (Node | string)[]) => HTMLButtonElement} */
export function button(action, ...children) {
  const made = element("button", ...children);
  made.type = "button";
  made.addEventListener("click", action);
  return made;
}

/**
 * Acts at the press itself, as a second finger gives no click while the first is on the pad.
 * @type {(target: HTMLElement, action: () => void) => void}
 */
export function onPress(target, action) {
  target.addEventListener("pointerdown", (event) => event.button === 0 && action());
  target.addEventListener("click", ({ detail }) => detail === 0 && action());
}

/**
 * Makes a test of whether its arguments differ from the last ones. A panel rebuilds only then, as
 * rebuilding swallows a click.
 * @returns {(...content: unknown[]) => boolean}
 */
export function changeDetector() {
  let last = "";
  return (...content) => {
    const before = last;
    last = JSON.stringify(content);
    return last !== before;
  };
}

/** @type {(input: HTMLInputElement) => number | undefined} An empty field means all. */
export function amountIn(input) {
  return input.value ? input.valueAsNumber : undefined;
}

/** @type {(id: string, text: string) => void} Leaves the page alone if nothing changes. */
export function setText(id, text) {
  if (byId(id).textContent !== text) byId(id).textContent = text;
}

/** @param {string} id */
export function contextOf(id) {
  const context = byId(id, HTMLCanvasElement).getContext("2d", { alpha: false });
  return /** @type {CanvasRenderingContext2D} */ (context);
}
