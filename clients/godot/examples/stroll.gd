extends SceneTree
## Registers, says "hola", walks for five seconds, and prints the characters that it saw.

const WALK_SECONDS := 5.0

var _client := PampaClient.new()
var _seen: Dictionary[String, bool] = {}


func _initialize() -> void:
	var arguments := OS.get_cmdline_user_args()
	if arguments.size() != 2:
		printerr("usage: stroll HTTP_URL PLAYER")
		quit(2)
		return
	root.add_child(_client)
	_client.url = arguments[0]
	_client.view.entered.connect(_on_entered)
	_client.status_changed.connect(_on_status_changed)
	var password := OS.get_environment("PAMPA_PASSWORD")
	if password.is_empty():
		password = Crypto.new().generate_random_bytes(16).hex_encode()
	_client.register(arguments[1], password)
	while _client.status != PampaClient.Status.PLAYING:
		await _client.status_changed
	_client.command({"type": "say", "text": "hola"})
	var timer := create_timer(WALK_SECONDS)
	while timer.time_left > 0:
		_client.walk(PampaGrid.STEPS[int(timer.time_left) % 4])
		await process_frame
	for character: String in _seen:
		print(character)
	_client.log_out()


func _on_entered(entity: PampaEntity) -> void:
	if entity.kind == PampaEntity.Kind.CHARACTER:
		_seen[entity.name] = true


func _on_status_changed(status: PampaClient.Status, failure: Dictionary) -> void:
	if status == PampaClient.Status.OUT:
		if not failure.is_empty():
			printerr("{code}: {detail}".format(failure))
		quit(0 if failure.is_empty() else 1)
