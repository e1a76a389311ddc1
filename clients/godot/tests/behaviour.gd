extends "res://tests/live.gd"
## What the vectors do not cover, and no server is needed for.


func _initialize() -> void:
	_a_step_takes_its_time()
	_a_burst_is_caught_up_with()
	_a_push_slides_and_a_teleport_jumps()
	_an_id_goes_back_as_it_came()
	_an_update_can_take_many_frames()
	_a_mistyped_address_is_named()
	quit()


func _walker() -> PampaMotion:
	var motion := PampaMotion.new()
	motion.jump(Vector2(10, 10))
	return motion


func _a_step_takes_its_time() -> void:
	var motion := _walker()
	motion.follow(Vector2(11, 10))
	motion.advance(50)
	check("a quarter", motion.position == Vector2(10.25, 10))
	motion.advance(151)
	check("at rest", motion.position == Vector2(11, 10) and not motion.is_moving())


func _a_burst_is_caught_up_with() -> void:
	var motion := _walker()
	for x: int in range(11, 16):
		motion.follow(Vector2(x, 10))
	motion.advance(100)
	check("it hurries", motion.position.x > 11.5 and motion.position.x < 15)


func _a_push_slides_and_a_teleport_jumps() -> void:
	var motion := _walker()
	motion.correct(Vector2(14, 10), true)
	motion.advance(100)
	check("half way", motion.position == Vector2(12, 10))
	motion.follow(Vector2(40, 17))
	check("there", motion.position == Vector2(40, 17) and not motion.is_moving())


func _an_id_goes_back_as_it_came() -> void:
	var text := '{"items":[{"id":1099511627777}],"share":0.5}'
	check("ints", PampaJson.write(PampaJson.read(text.to_utf8_buffer())) == text.to_utf8_buffer())
	var written := PampaJson.write({"n": 200.0, "t": "\u0001\v\\v"}).get_string_from_utf8()
	check(written, written == r'{"n":200,"t":"\u0001\u000b\u005cv"}')
	check("not an object", PampaJson.read("[1".to_utf8_buffer()) == {})


func _an_update_can_take_many_frames() -> void:
	var view := PampaView.new()
	view.begin(1, Vector2i(40, 40))
	view.handle_view({"plane": 0, "column": 0, "row": 0, "reset": true, "instance": 0})
	var bytes := PackedByteArray()
	for id: int in range(2, 102):
		bytes.append_array([0x0a, 2, 0x08, id])
	view.begin_update(bytes)
	var sizes := {}
	while not view.continue_update(0):
		sizes[view.entities.size()] = true
	check("a few at a time", sizes.size() > 10 and view.entities.size() == 100)


func _a_mistyped_address_is_named() -> void:
	var client := PampaClient.new()
	var failures := []
	client.status_changed.connect(
		func(_status: int, failure: Dictionary) -> void: failures.append(failure)
	)
	client.tcp_address = "localhost:7666"
	client.log_in("Ana", "correct horse")
	check("named", "localhost:7666" in failures[0].detail)
	client.free()
