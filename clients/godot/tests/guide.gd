extends "res://tests/live.gd"
## Runs the example in README.md. Its argument is the URL.


func _initialize() -> void:
	var guide := FileAccess.get_file_as_string("res://README.md")
	var source := guide.get_slice("```gdscript\n", 1).get_slice("```", 0)
	var example := GDScript.new()
	example.source_code = source.replace("http://127.0.0.1:8080", OS.get_cmdline_user_args()[0])
	check("it compiles", example.reload() == OK)
	var game: Node2D = example.new()
	root.add_child(game)
	await process_frame
	var client: PampaClient = game.get("client")
	await playing(client)
	var ground: PampaMap = game.get_child(1)
	await until(
		"the ground", func() -> bool: return ground.get_cell_source_id(client.pose.tile) >= 0
	)
	check("a camera", root.get_camera_2d() != null)
	quit()
