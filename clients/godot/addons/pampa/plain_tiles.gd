class_name PampaPlainTiles
extends RefCounted
## The tile set of plain colours that a [PampaMap] has until you give it another.

const SIZE := 32
## By [enum PampaRegion.Ground].
const GROUNDS: Array[String] = [
	"000000",
	"5c9444",
	"3f7338",
	"d9c58a",
	"96764e",
	"b39c74",
	"e8eef2",
	"554c48",
	"9a9a96",
	"a67c4e",
	"8a633a",
	"2f62a8",
	"4f8cc4",
	"e2571e",
	"b5a24a"
]
## By [enum PampaRegion.Feature]: a colour, and its square's side.
const FEATURES: Array[Array] = [
	["000000", 0],
	["5b5550", 32],
	["47423f", 32],
	["1f5a26", 26],
	["17472e", 22],
	["3c8a3a", 20],
	["2f6f2f", 16],
	["77777a", 18],
	["6e4b26", 24],
	["b06cf0", 20],
	["c9a45c", 12],
	["6b4423", 22],
	["f0a0c8", 6],
	["ffb02e", 8],
	["b8b8c0", 14],
	["49607a", 24]
]


static func make() -> TileSet:
	var image := Image.create_empty(SIZE * FEATURES.size(), SIZE * 2, false, Image.FORMAT_RGBA8)
	for number: int in GROUNDS.size():
		var colour := Color(GROUNDS[number])
		image.fill_rect(Rect2i(number * SIZE, 0, SIZE, SIZE), colour.darkened(0.05))
		image.fill_rect(Rect2i(number * SIZE, 0, SIZE - 1, SIZE - 1), colour)
	for number: int in FEATURES.size():
		var margin: int = (SIZE - FEATURES[number][1]) / 2
		var square := Rect2i(number * SIZE, SIZE, SIZE, SIZE).grow(-margin)
		image.fill_rect(square, Color(FEATURES[number][0]))
	var source := TileSetAtlasSource.new()
	source.texture = ImageTexture.create_from_image(image)
	source.texture_region_size = Vector2i(SIZE, SIZE)
	for number: int in FEATURES.size():
		source.create_tile(Vector2i(number, 0))
		source.create_tile(Vector2i(number, 1))
	var tiles := TileSet.new()
	tiles.tile_size = source.texture_region_size
	tiles.add_source(source)
	return tiles
