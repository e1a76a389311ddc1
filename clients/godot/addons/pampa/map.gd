class_name PampaMap
extends TileMapLayer
## Streams the tiles round the player into a TileMapLayer, with live tiles and new releases.
##
## With no tile set it draws plain colours. In the first source of yours, the tile at (N, 0) draws
## the [enum PampaRegion.Ground] numbered N, and that at (N, 1) the [enum PampaRegion.Feature].
## To choose tiles in another way, override [method _paint].

enum Shows { GROUND, FEATURES }

## The side of the squares of tiles that are painted and erased as one.
const CHUNK := 8
## What a frame may spend on painting, in microseconds, if it has painted a chunk.
const BUDGET := 1000
## Under the bodies, and under all that a [PampaArt] draws.
const Z_INDEX := -2000

## If it is not set, the first in the tree.
@export var client: PampaClient
@export var shows := Shows.GROUND
## How many tiles are painted on each side of the player.
@export var reach := Vector2i(24, 16)

var _plane := -1
## The chunks that should show.
var _wanted := Rect2i()
## The chunks that do. One is false if it must be painted again.
var _painted: Dictionary[Vector2i, bool] = {}
var _queue: Array[Vector2i] = []


func _init() -> void:
	z_index = Z_INDEX


func _ready() -> void:
	if tile_set == null:
		tile_set = PampaPlainTiles.make()
	client = PampaClient.for_node(self, client)
	client.world.loaded.connect(repaint)
	client.world.region_loaded.connect(repaint.unbind(1))
	client.view.live_tile_changed.connect(_on_live_tile_changed)


func _process(delta: float) -> void:
	if client.pose != null:
		_follow(client.pose)
	var deadline := Time.get_ticks_usec() + maxi(BUDGET, int(delta * 1e6 / 16))
	while not _queue.is_empty() and Time.get_ticks_usec() < deadline:
		var chunk: Vector2i = _queue.pop_back()
		_each_tile(chunk, _paint.bind(_plane))
		_painted[chunk] = true


## Paints every tile again, over the next frames.
func repaint() -> void:
	for chunk: Vector2i in _painted:
		_painted[chunk] = false
	_wanted = Rect2i()


## Whether all that has arrived is painted.
func is_painted() -> bool:
	return _wanted.has_area() and _queue.is_empty()


## Sets or erases one cell.
func _paint(tile: Vector2i, plane: int) -> void:
	var world := client.world
	var number := world.ground(plane, tile) if shows == Shows.GROUND else world.feature(plane, tile)
	if number == 0:
		erase_cell(tile)
	else:
		set_cell(tile, tile_set.get_source_id(0), Vector2i(number, shows))


func _follow(pose: PampaPose) -> void:
	if pose.plane != _plane:
		_plane = pose.plane
		_painted.clear()
		_wanted = Rect2i()
		clear()
	var wanted := Rect2i(_chunk_of(pose.tile - reach), Vector2i.ZERO)
	wanted.end = _chunk_of(pose.tile + reach) + Vector2i.ONE
	if wanted == _wanted:
		return
	_wanted = wanted
	for chunk: Vector2i in _painted.keys():
		if not wanted.grow(1).has_point(chunk):
			_each_tile(chunk, erase_cell)
			_painted.erase(chunk)
	_queue.clear()
	for y: int in range(wanted.position.y, wanted.end.y):
		for x: int in range(wanted.position.x, wanted.end.x):
			if not _painted.get(Vector2i(x, y), false):
				_queue.append(Vector2i(x, y))
	var centre := _chunk_of(pose.tile)
	_queue.sort_custom(
		func(a: Vector2i, b: Vector2i) -> bool: return centre.distance_to(a) > centre.distance_to(b)
	)


func _on_live_tile_changed(tile: Vector2i) -> void:
	if _painted.has(_chunk_of(tile)):
		_paint(tile, _plane)


func _each_tile(chunk: Vector2i, action: Callable) -> void:
	for y: int in CHUNK:
		for x: int in CHUNK:
			action.call(chunk * CHUNK + Vector2i(x, y))


func _chunk_of(tile: Vector2i) -> Vector2i:
	return Vector2i((Vector2(tile) / CHUNK).floor())
