/** @typedef {{definition: number, id?: number}} Held A remembered one has no id. */

/**
 * Keeps each stack in its slot, and so on its key. A stack's id can change, and several stacks can
 * have one definition, so a slot goes by the id first and then by the definition.
 * @template {Held} T
 * @param {(Held | undefined)[]} before what was in each slot
 * @param {T[]} stacks
 * @returns {(T | undefined)[]}
 */
export function arrange(before, stacks) {
  const slots = before.map((held) => stacks.find(({ id }) => id === held?.id));
  for (const [index, held] of before.entries()) {
    slots[index] ??= stacks.find(
      (stack) => stack.definition === held?.definition && !slots.includes(stack),
    );
  }
  for (const stack of stacks.filter((each) => !slots.includes(each))) {
    slots[slots.includes(undefined) ? slots.indexOf(undefined) : slots.length] = stack;
  }
  return slots;
}
