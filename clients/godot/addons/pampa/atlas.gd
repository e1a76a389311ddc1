class_name PampaAtlas
extends RefCounted
## A world's own art as a TileSet, which gains a source for each graphic that is drawn.

## Tiles that were left out can now be painted.
signal image_arrived

## The bits of a layer's entry that are the graphic's number. The top three flip it.
const NUMBER := 0x1fffffff
const FLIPS: Dictionary[int, int] = {
	0x80000000: TileSetAtlasSource.TRANSFORM_FLIP_H,
	0x40000000: TileSetAtlasSource.TRANSFORM_FLIP_V,
	0x20000000: TileSetAtlasSource.TRANSFORM_TRANSPOSE,
}

var tile_set := TileSet.new()

var _graphics: Dictionary
var _animations: Dictionary
var _files: PampaFiles
## By graphic. A cell has 16 bits for its source, which are too few for a graphic's number.
var _sources: Dictionary[int, int] = {}
## By path. One that is on its way is null.
var _images: Dictionary[String, Texture2D] = {}


func _init(world: PampaWorld) -> void:
	_graphics = world.atlas.graphics
	_animations = world.atlas.get("animations", {})
	_files = world.files
	tile_set.tile_size = Vector2i(world.atlas.tile_size[0], world.atlas.tile_size[1])


## Sets a cell to a layer's entry, or erases it while there is nothing to draw.
func paint(layer: TileMapLayer, tile: Vector2i, entry: int) -> void:
	var number := entry & NUMBER
	if not _sources.has(number) and not _add(number):
		layer.erase_cell(tile)
		return
	var flips := 0
	for bit: int in FLIPS:
		flips |= FLIPS[bit] if entry & bit else 0
	layer.set_cell(tile, _sources[number], Vector2i.ZERO, flips)


func _add(number: int) -> bool:
	var loop: Array = _animations.get(str(number), [[number, 1]])
	var frames := loop.map(func(it: Array) -> Dictionary: return _graphics.get(str(it[0]), {}))
	if frames.filter(_is_ready).size() < frames.size():
		return false
	var first: Dictionary = frames[0]
	var area := _area_of(first)
	var source := TileSetAtlasSource.new()
	source.use_texture_padding = false
	if frames.size() == 1 and not first.has("size"):
		source.texture = _images[first.image]
		source.margins = area.position
	else:
		area.size = Vector2i(first.size[0], first.size[1]) if first.has("size") else area.size
		source.texture = _column_of(frames, area.size)
	source.texture_region_size = area.size
	source.create_tile(Vector2i.ZERO)
	source.set_tile_animation_columns(Vector2i.ZERO, 1)
	source.set_tile_animation_frames_count(Vector2i.ZERO, loop.size())
	for index: int in loop.size():
		var seconds := maxf(loop[index][1], 1) / 1000
		source.set_tile_animation_frame_duration(Vector2i.ZERO, index, seconds)
	# Godot centres a graphic on its cell, and then moves it back by the origin.
	var origin := (tile_set.tile_size - area.size) / 2 - Vector2i(first.left, first.top)
	source.get_tile_data(Vector2i.ZERO, 0).texture_origin = origin
	_sources[number] = tile_set.add_source(source)
	return true


## Fetches the graphic's image if nothing has yet.
func _is_ready(graphic: Dictionary) -> bool:
	if graphic.is_empty():
		return false
	if not _images.has(graphic.image):
		_fetch(graphic.image)
	return _images.get(graphic.image) != null and _area_of(graphic).has_area()


func _area_of(graphic: Dictionary) -> Rect2i:
	var whole := Rect2i(Vector2i.ZERO, _images[graphic.image].get_size())
	return whole.intersection(Rect2i(graphic.x, graphic.y, graphic.width, graphic.height))


## Godot wants the frames of a tile in one texture, and all of one size.
func _column_of(frames: Array, size: Vector2i) -> ImageTexture:
	var column := Image.create_empty(size.x, size.y * frames.size(), false, Image.FORMAT_RGBA8)
	for index: int in frames.size():
		var frame := _images[frames[index].image].get_image().get_region(_area_of(frames[index]))
		frame.convert(Image.FORMAT_RGBA8)
		frame.resize(size.x, size.y, Image.INTERPOLATE_NEAREST)
		column.blit_rect(frame, Rect2i(Vector2i.ZERO, size), Vector2i(0, size.y * index))
	return ImageTexture.create_from_image(column)


func _fetch(path: String) -> void:
	_images[path] = null
	var bytes := await _files.fetch(path)
	var image := Image.new()
	if bytes.is_empty():
		_images.erase(path)
	elif _decode(image, path.get_extension(), bytes) == OK:
		_images[path] = ImageTexture.create_from_image(image)
	image_arrived.emit()


func _decode(image: Image, extension: String, bytes: PackedByteArray) -> Error:
	var method := "load_%s_from_buffer" % extension.replace("jpeg", "jpg")
	if not image.has_method(method):
		push_warning("Godot cannot read the world's .%s images." % extension)
		return ERR_FILE_UNRECOGNIZED
	return image.call(method, bytes)
