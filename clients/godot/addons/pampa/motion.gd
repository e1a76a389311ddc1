class_name PampaMotion
extends RefCounted
## Turns jumps from tile to tile, however unevenly they arrive, into steady movement.

## A change of more tiles than this, unless it is a push, is a teleport and is not glided.
const LONGEST_GLIDE := 4
## Steps that a body may trail by before it hurries.
const SLACK := 1.25
## Steps that it may trail by at all.
const LONGEST_TRAIL := 8
## A push takes the first, and the second for each tile.
const SLIDE_MS := 100.0
const SLIDE_TILE_MS := 25.0

## In tiles.
var position: Vector2
## The time that one tile takes. It may be changed at any moment.
var step_ms := 200.0

var _path: Array[Vector2] = []
## The time of a tile while the first points of the path are slid to, and how many those are.
var _slide_tile_ms := 0.0
var _slid_points := 0


func is_moving() -> bool:
	return not _path.is_empty()


func jump(tile: Vector2) -> void:
	position = tile
	_path.clear()
	_slid_points = 0


## [param tile] is where the body now is, in truth or by prediction.
func follow(tile: Vector2) -> void:
	var end := position if _path.is_empty() else _path[-1]
	if tile == end:
		return
	var is_push := PampaGrid.span(end, tile) >= 2 and PampaGrid.is_push(end, tile)
	var is_far := absf(tile.x - end.x) + absf(tile.y - end.y) > LONGEST_GLIDE
	if _path.size() >= LONGEST_TRAIL or (is_far and not is_push):
		jump(tile)
		return
	_path.append(tile)
	if is_push:
		_slide()


## [param tile] is where the body should have been. It heads there at once.
func correct(tile: Vector2, pushed: bool) -> void:
	jump(position)
	if pushed and tile != position:
		_path.append(tile)
		_slide()
	else:
		follow(tile)


func advance(ms: float) -> void:
	if _path.is_empty():
		return
	var behind := PampaGrid.span(position, _path[0]) + _path.size() - 1
	var walk_ms := step_ms / maxf(1, behind / SLACK)
	while ms > 0 and not _path.is_empty():
		var tile_ms := _slide_tile_ms if _slid_points > 0 else walk_ms
		var gap := position.distance_to(_path[0])
		position = position.move_toward(_path[0], ms / tile_ms)
		ms -= gap * tile_ms
		if ms >= 0:
			position = _path.pop_front()
			_slid_points = maxi(0, _slid_points - 1)


## The steps that are still to be shown must not hold a push up, so they are slid too.
func _slide() -> void:
	var tiles := position.distance_to(_path[0])
	for index: int in range(1, _path.size()):
		tiles += _path[index - 1].distance_to(_path[index])
	_slide_tile_ms = minf(SLIDE_MS / tiles + SLIDE_TILE_MS, step_ms)
	_slid_points = _path.size()
