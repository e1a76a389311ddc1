class_name PampaArtLayer
extends PampaMap
## One layer of the world's own art. [PampaArt] makes them.

## The layer that holds scenery, and the graphics of live tiles.
const SCENERY := Vector2i(PampaRegion.Level.AMONG, 0)

var _layer: Vector2i
var _atlas: PampaAtlas


## [param layer] is a layer's level and number.
func _init(layer: Vector2i, atlas: PampaAtlas) -> void:
	_layer = layer
	_atlas = atlas
	tile_set = atlas.tile_set
	y_sort_enabled = layer.x == PampaRegion.Level.AMONG
	atlas.image_arrived.connect(repaint)


func _paint(tile: Vector2i, plane: int) -> void:
	var world := client.world
	var region := world.region(plane, tile)
	var live := world.live_tile(plane, tile)
	var entry := 0
	if not live.is_empty() and _layer.x == PampaRegion.Level.AMONG:
		entry = live.graphic if _layer == SCENERY else 0
	elif region != null and _layer != SCENERY:
		entry = region.graphic(_layer, world.index(tile))
	elif region != null and region.scenery.has(world.index(tile)):
		var object := world.definition("objects", region.scenery[world.index(tile)])
		entry = int(object.get("grhindex", 0))
	if entry == 0:
		erase_cell(tile)
	else:
		_atlas.paint(self, tile, entry)
