class_name PampaArt
extends Node2D
## Draws the world's own art, if it has any: a TileMapLayer for each of its layers.
##
## Put it after a [PampaBodies], under a parent that has y-sorting on.

## If it is not set, the first in the tree.
@export var client: PampaClient
## The size of a tile on the screen. The art is scaled to it.
@export var tile_size := Vector2(32, 32)

var _atlas: PampaAtlas
var _atlas_path := ""
var _layers: Dictionary[Vector2i, PampaArtLayer] = {}


func _ready() -> void:
	client = PampaClient.for_node(self, client)
	y_sort_enabled = true
	client.world.loaded.connect(_on_world_loaded)
	client.world.region_loaded.connect(_add_layers)
	client.pose_changed.connect(_show_roofs.unbind(3))
	if not client.world.manifest.is_empty():
		_on_world_loaded()


func _on_world_loaded() -> void:
	var world := client.world
	if str(world.manifest.atlas) == _atlas_path:
		return
	_atlas_path = str(world.manifest.atlas)
	_atlas = null if world.atlas.is_empty() else PampaAtlas.new(world)
	for layer: Node in get_children():
		layer.queue_free()
	_layers.clear()
	if _atlas != null:
		scale = tile_size / Vector2(_atlas.tile_set.tile_size)
		_add_layer(PampaArtLayer.SCENERY, 0)
		world.regions().map(_add_layers)
		var plain := PlainLiveTiles.new()
		plain.client = client
		plain.shows = PampaMap.Shows.FEATURES
		plain.z_index = -1
		plain.scale = Vector2(_atlas.tile_set.tile_size) / PampaPlainTiles.SIZE
		add_child(plain)


func _add_layers(region: PampaRegion) -> void:
	for layer: Dictionary in region.layers:
		_add_layer(Vector2i(layer.level, layer.number), layer.transparency)
	_show_roofs()


func _add_layer(key: Vector2i, transparency: int) -> void:
	if _atlas == null or _layers.has(key):
		return
	var layer := PampaArtLayer.new(key, _atlas)
	layer.client = client
	layer.modulate.a = 1 - transparency / 100.0
	# Entities are at 0. Each level has room for 1,000 layers.
	var level := key.x - PampaRegion.Level.AMONG
	layer.z_index = 0 if level == 0 else level * 1000 + mini(key.y, 999)
	_layers[key] = layer
	add_child(layer)


func _show_roofs() -> void:
	var pose := client.pose
	var inside := (
		pose != null and client.world.terrain(pose.plane, pose.tile) & PampaRegion.UNDER_ROOF
	)
	for key: Vector2i in _layers:
		_layers[key].visible = not (inside and key.x == PampaRegion.Level.ROOF)


## The live tiles that have no graphic. The art's ground would hide them on a [PampaMap].
class PlainLiveTiles:
	extends PampaMap

	func _paint(tile: Vector2i, plane: int) -> void:
		if client.world.live_tile(plane, tile).get("graphic") == 0:
			super(tile, plane)
		else:
			erase_cell(tile)
