extends "res://tests/live.gd"
## Plays the starter project with keys, in a window. Arguments: the URL, and a file for a picture.

var _main := preload("res://starter/main.tscn").instantiate()
var _client: PampaClient = _main.get_node("Client")
var _menu: PampaMenu = _main.get_node("Screen/Menu")


func enter(character: String) -> void:
	root.add_child(_main)
	await process_frame
	var fields := {
		"Url": OS.get_cmdline_user_args()[0], "Name": character, "Password": "correct horse"
	}
	for field: String in fields:
		_main.get_node("Screen/Login/Column/" + field).set("text", fields[field])
	_main.get_node("Screen/Login/Column/Register").emit_signal("pressed")
	await playing(_client)
	await painted()


func painted() -> void:
	await process_frame
	for map: Node in _main.find_children("*", "TileMapLayer", true, false):
		await until("the tiles", (map as PampaMap).is_painted)


func picture() -> Image:
	await RenderingServer.frame_post_draw
	var image := root.get_texture().get_image()
	image.save_png(OS.get_cmdline_user_args()[1])
	return image


func press(keycode: Key, text := "") -> void:
	for pressed: bool in [true, false]:
		var key := InputEventKey.new()
		key.keycode = keycode
		key.unicode = text.unicode_at(0) if text else 0
		key.pressed = pressed
		Input.parse_input_event(key)
		await process_frame


func say(line: String) -> void:
	await press(KEY_ENTER)
	for letter: String in line:
		await press(KEY_NONE, letter)
	await press(KEY_ENTER)


func logged(line: String) -> void:
	var log: RichTextLabel = _main.get_node("Screen/Chat/Column/Log")
	await until(line, func() -> bool: return line in log.get_parsed_text())


## The place in the open menu of the first open option whose label has this text, or -1.
func option(label: String) -> int:
	var options: Array = _menu.menu.get("options", [])
	var is_it := func(it: Dictionary) -> bool:
		return label in str(it.get("label")) and not it.get("disabled")
	return options.find_custom(is_it)


func choose(label: String) -> void:
	await until(label, func() -> bool: return option(label) >= 0)
	await press((KEY_1 + option(label)) as Key)
