import assert from "node:assert/strict";
import test from "node:test";
import { EAST, subregionOf, subregionStart, WEST } from "../src/geometry.js";
import { View, Violation } from "../src/view.js";

const OWN = 1;
const BIG = 2 ** 40 + 7;
const NOTHING = { entered: [], changed: [], events: [], steps: [], moved: [], exited: [] };

/** In subregion (1, 1), which sees x from 0 to 61 and y from 0 to 64. */
function viewWith(...entities) {
  const view = new View();
  view.begin(OWN, [82, 86]);
  view.handleView({ plane: 0, column: 1, row: 1, reset: true });
  view.handleUpdate({ ...NOTHING, entered: entities.map(([id, x, y]) => ({ id, x, y })) });
  return view;
}

const ids = (view) => [...view.entities.keys()];

test("subregions are 21 or 20 wide, also across a region's edge", () => {
  assert.deepEqual(
    [0, 1, 2, 3, 4, 5].map((column) => subregionStart(column, 82)),
    [0, 21, 41, 62, 82, 103],
  );
  assert.deepEqual(
    [-1, 20, 21, 61, 62, 81, 82].map((x) => subregionOf(x, 82)),
    [-1, 0, 1, 2, 3, 3, 4],
  );
});

test("a new subregion frees what is outside it, and only that", () => {
  const view = viewWith([2, 20, 30], [3, 21, 30]);
  view.handleView({ plane: 0, column: 2, row: 1, reset: false });
  assert.deepEqual(ids(view), [3]);
});

test("a reset, another plane or another instance frees everything", () => {
  for (const notice of [
    { plane: 0, reset: true },
    { plane: 1, reset: false },
    { plane: 0, reset: false, instance: 4 },
  ]) {
    const view = viewWith([2, 30, 30]);
    view.handleView({ column: 1, row: 1, ...notice });
    assert.deepEqual(ids(view), []);
  }
});

test("a step out of view frees the entity, and a step inside moves it", () => {
  const view = viewWith([2, 61, 30], [BIG, 61, 31]);
  view.handleUpdate({ ...NOTHING, steps: [2 * 4 + EAST, BIG * 4 + WEST] });
  assert.deepEqual([...view.entities.values()], [{ id: BIG, x: 60, y: 31, heading: WEST }]);
});

test("an update's fields apply in order", () => {
  const [view, seen] = [viewWith(), []];
  for (const name of ["entered", "changed", "event", "moved", "freed"])
    view.on(name, () => seen.push(name));
  view.handleUpdate({
    exited: [2],
    moved: [{ id: 2, x: 9, y: 9, heading: 0 }],
    steps: [2 * 4],
    events: [{ entity: 2 }, { entity: OWN }],
    changed: [{ id: 2, amount: 3 }],
    entered: [{ id: 2, x: 5, y: 5 }],
  });
  assert.deepEqual(seen, ["entered", "changed", "event", "event", "moved", "moved", "freed"]);
});

test("every breach of the protocol is noticed", () => {
  const breaches = [
    { entered: [{ id: 2, x: 5, y: 5 }] },
    { entered: [{ id: OWN, x: 5, y: 5 }] },
    { entered: [{ id: 3, x: 62, y: 5 }] },
    { changed: [{ id: 3 }] },
    { events: [{ entity: 3 }] },
    { steps: [3 * 4] },
    { moved: [{ id: 3, x: 5, y: 5 }] },
    { moved: [{ id: 2, x: 5, y: 65 }] },
    { exited: [3] },
  ];
  for (const breach of breaches) {
    assert.throws(() => viewWith([2, 30, 30]).handleUpdate({ ...NOTHING, ...breach }), Violation);
  }
});
