extends "res://tests/starter.gd"
## Reads back the pixels of tests/browser/flips/flips.tmx, and sees a wall that staff raise.

const COLOURS := {"ff0000ff": "r", "00ff00ff": "g", "0000ffff": "b", "ffff00ff": "y"}
## The quarters of the tile under each flip, row by row.
const FLIPPED := ["rgby", "rbgy", "byrg", "gyrb", "gryb", "bryg", "ybgr", "ygbr"]


func _initialize() -> void:
	await enter("Gala")
	var start := _client.pose.tile
	var art: PampaArt = _main.get_node("World/Art")
	var has_cell := func(layer: TileMapLayer) -> bool:
		return layer.get_cell_source_id(start + Vector2i(3, -2)) >= 0
	await until("the image", func() -> bool: return art.get_children().any(has_cell))
	await painted()
	var image := await picture()
	var to_screen := root.get_canvas_transform()
	for column: int in FLIPPED.size():
		var letters := ""
		for quarter: Vector2 in [
			Vector2(0.4, 0.25), Vector2(0.6, 0.25), Vector2(0.4, 0.7), Vector2(0.6, 0.7)
		]:
			var at := to_screen * ((Vector2(start + Vector2i(column - 4, -2)) + quarter) * 32)
			letters += COLOURS.get(image.get_pixelv(at).to_html(), "?")
		check("%s is %s" % [letters, FLIPPED[column]], letters == FLIPPED[column])

	var corner := Vector2(start + Vector2i(2, 2)) + Vector2(0.4, 0.25)
	var is_red := func() -> bool: return _colour_at(corner) == Color.RED
	await until("the animation's first frame", is_red)
	await until("its second", func() -> bool: return not is_red.call())

	print("make Gala staff")
	await until(
		"the role",
		func() -> bool:
			return (
				_client.status == PampaClient.Status.PLAYING
				and PampaJson.read(_client.details.sheet).staff
			)
	)
	var wall := start + Vector2i.LEFT
	for on: bool in [true, false]:
		_client.command({"type": "wall", "x": wall.x, "y": wall.y, "on": on})
		await until(
			"the wall",
			func() -> bool:
				return (_colour_at(Vector2(wall) + Vector2(0.5, 0.5)) != Color.WHITE) == on
		)
		check("it blocks", _client.can_step(_client.pose, Vector2i.LEFT) != on)
	quit()


## [param place] is in tiles.
func _colour_at(place: Vector2) -> Color:
	return root.get_texture().get_image().get_pixelv(root.get_canvas_transform() * (place * 32))
