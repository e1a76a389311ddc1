class_name PampaRegion
extends RefCounted
## One region's tiles. Each list goes row by row.

enum Ground {
	VOID,
	GRASS,
	FOREST,
	SAND,
	DIRT,
	ROAD,
	SNOW,
	CAVE,
	PAVING,
	BOARDS,
	BRIDGE,
	WATER,
	SHALLOWS,
	LAVA,
	FIELD
}
enum Feature {
	NONE,
	WALL,
	CLIFF,
	TREE,
	PINE,
	PALM,
	BUSH,
	ROCK,
	FENCE,
	TELEPORT,
	SIGN,
	FURNITURE,
	FLOWERS,
	TORCH,
	GRAVE,
	WELL
}
## Where a layer is drawn, in relation to entities.
enum Level { BELOW, AMONG, ABOVE, ROOF }

## The flags of [member terrain]. Each of the low four forbids entering while heading one way.
const WALL := 0x0f
const WATER := 0x10
const SAFE := 0x20
const UNDER_ROOF := 0x80

var terrain: PackedByteArray
var ground: PackedByteArray
var features: PackedByteArray
## The layers of the world's own art, in the order of drawing.
var layers: Array
## Definitions of objects, by the index of their tile.
var scenery: Dictionary[int, int] = {}

var _graphics: Dictionary[Vector2i, PackedInt64Array] = {}


## Returns null if the bytes are not a region of that size.
static func decode(bytes: PackedByteArray, size: Vector2i) -> PampaRegion:
	var reader := PampaReader.new(bytes)
	var file := PampaCodec.decode(PampaMessages.REGION_FILE, reader)
	for list: PackedByteArray in [file.terrain, file.ground, file.features]:
		if reader.failed or list.size() != size.x * size.y:
			return null
	var region := PampaRegion.new()
	region.terrain = file.terrain
	region.ground = file.ground
	region.features = file.features
	region.layers = file.layers
	for object: Dictionary in file.scenery:
		region.scenery[object.index] = object.definition
	return region


## A tile's graphic with its flips, or 0. [param layer] is a layer's level and number.
func graphic(layer: Vector2i, index: int) -> int:
	if not _graphics.has(layer):
		_graphics[layer] = _unpack(layer)
	return _graphics[layer][index] if index < _graphics[layer].size() else 0


func _unpack(layer: Vector2i) -> PackedInt64Array:
	var graphics := PackedInt64Array()
	for each: Dictionary in layers:
		if Vector2i(each.level, each.number) == layer:
			var reader := PampaReader.new(each.graphics)
			while reader.at < reader.end:
				graphics.append(reader.varint())
	return graphics
