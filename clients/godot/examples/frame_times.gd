extends SceneTree
## Walks for a while, and prints what each frame spent on the network and the table of entities.
##
## Arguments: HTTP_URL PLAYER SECONDS, and perhaps the players' port as tcp://HOST:PORT.

var _client := PampaClient.new()
var _moves := 0


func _initialize() -> void:
	var arguments := OS.get_cmdline_user_args()
	Engine.max_fps = 60
	root.add_child(_client)
	await process_frame
	_client.set_process(false)
	_client.url = arguments[0]
	_client.tcp_address = arguments[3] if arguments.size() > 3 else ""
	_client.view.moved.connect(func(_entity: PampaEntity) -> void: _moves += 1)
	_client.register(arguments[1], "correct horse")
	var times: Array[float] = []
	var timer := create_timer(float(arguments[2]))
	while timer.time_left > 0:
		await process_frame
		var start := Time.get_ticks_usec()
		_client._process(1 / 60.0)
		_client.walk(PampaGrid.STEPS[int(timer.time_left) % 4])
		times.append((Time.get_ticks_usec() - start) / 1000.0)
	times.sort()
	var report := {
		"entities": _client.view.entities.size(),
		"moves": _moves,
		"frames": times.size(),
		"p50_ms": times[times.size() / 2],
		"p99_ms": times[times.size() * 99 / 100],
		"longest_ms": times[-1],
		"round_trip_ms": _client.connection.round_trip_ms,
	}
	print(JSON.stringify(report, "", false))
	quit()
