# The globals of docs/pampa.d.luau, for the linter.
base: luau
globals:
  on: { any: true }
  formula: { any: true }
  item: { any: true }
  creature: { any: true }
  spell: { any: true }
  place: { any: true }
  map_tile: { any: true }
  distance: { any: true }
  offset: { any: true }
  toward: { any: true }
  way_to: { any: true }
  container: { any: true }
  refuse: { any: true }
  migrate: { any: true }
  test: { any: true }
  expect: { any: true }
