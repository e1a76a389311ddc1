class_name PampaGrid
extends RefCounted
## Directions, and how tiles make up subregions.

enum Direction { NORTH, EAST, SOUTH, WEST }
enum Diagonal { NORTH_EAST, SOUTH_EAST, SOUTH_WEST, NORTH_WEST }

## By [enum Direction].
const STEPS: Array[Vector2i] = [Vector2i.UP, Vector2i.RIGHT, Vector2i.DOWN, Vector2i.LEFT]
## By [enum Diagonal].
const DIAGONAL_STEPS: Array[Vector2i] = [
	Vector2i(1, -1), Vector2i(1, 1), Vector2i(-1, 1), Vector2i(-1, -1)
]
## The time of a diagonal step, in straight steps.
const DIAGONAL_TIME := 1.41
## Subregions along one side of a region.
const CUTS := 4
## In tiles.
const LONGEST_PUSH := 16


## The direction of a step's east or west part. A diagonal walker faces it.
static func across(step: Vector2i) -> int:
	return Direction.EAST if step.x > 0 else Direction.WEST


## The direction of a step's north or south part.
static func along(step: Vector2i) -> int:
	return Direction.SOUTH if step.y > 0 else Direction.NORTH


## In steps, where they may be diagonal.
static func span(from: Vector2, to: Vector2) -> float:
	return maxf(absf(from.x - to.x), absf(from.y - to.y))


## Whether one push could take a body that far: along a row, a column or a diagonal.
static func is_push(from: Vector2, to: Vector2) -> bool:
	var gap := (to - from).abs()
	var in_line := gap.x == 0 or gap.y == 0 or gap.x == gap.y
	return in_line and from != to and span(from, to) <= LONGEST_PUSH


## The first tile of a subregion.
static func corner_of(subregion: Vector2i, region_size: Vector2i) -> Vector2i:
	return Vector2i((Vector2(subregion * region_size) / CUTS).ceil())
