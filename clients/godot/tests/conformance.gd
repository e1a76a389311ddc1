extends SceneTree
## Runs the vectors of clients/conformance. Their file is the argument.

var _failures := 0
var _passed := 0


class Socket:
	extends PampaSocket
	var sent := PackedByteArray()
	var arriving := PackedByteArray()

	func _init() -> void:
		state = State.OPEN

	func poll() -> PackedByteArray:
		var bytes := arriving
		arriving = PackedByteArray()
		return bytes

	func send(bytes: PackedByteArray) -> void:
		# Pings go by the clock.
		if bytes[1] >> 3 != 7:
			sent.append_array(bytes)


class Files:
	extends PampaFiles
	var all: Dictionary

	func fetch(path: String) -> PackedByteArray:
		if all[path] is String:
			return str(all[path]).hex_decode()
		return JSON.stringify(all[path]).to_utf8_buffer()


class Player:
	extends PampaClient
	var socket: Socket
	var events := []
	var failure := {}

	func _init(files: Dictionary) -> void:
		super()
		var stored := Files.new()
		stored.all = files
		world.files = stored
		world.add_child(stored)
		for what: String in ["entered", "changed", "moved", "exited"]:
			view.connect(what, func(entity: PampaEntity) -> void: events.append([what, entity.id]))
		view.event_received.connect(_note_event)
		event_received.connect(func(payload: PackedByteArray) -> void: _note_event(null, payload))
		answered.connect(_note_answer)
		status_changed.connect(func(_status: Status, cause: Dictionary) -> void: failure = cause)

	## Frames pass until it has handled all that has arrived.
	func settle() -> void:
		_process(0)
		while connection.is_behind() or view.is_updating():
			_process(0)

	func _open_socket() -> PampaSocket:
		socket = Socket.new()
		return socket

	func _note_event(id: Variant, payload: PackedByteArray) -> void:
		events.append(["event", id, payload.hex_encode()])

	func _note_answer(answered_command: Dictionary, refusal: String) -> void:
		events.append(["answered", answered_command.number, null])
		if not refusal.is_empty():
			events[-1][2] = refusal


func _initialize() -> void:
	await process_frame
	var suite := PampaJson.read(FileAccess.get_file_as_bytes(OS.get_cmdline_user_args()[0]))
	for vector: Dictionary in suite.vectors:
		# The second also stops each update after every few entries.
		for piece_and_budget: Array in [[1 << 20, 1000.0], [1, 0.01]]:
			var player := Player.new(suite.files)
			player.frame_budget_ms = piece_and_budget[1]
			root.add_child(player)
			var problem: Variant = _play(player, vector.steps, piece_and_budget[0])
			player.free()
			if problem == "none":
				_passed += 1
			else:
				printerr("%s, in pieces of %d: %s" % [vector.name, piece_and_budget[0], problem])
				_failures += 1
	print("%d passed, %d failed" % [_passed, _failures])
	quit(0 if _failures == 0 and _passed > 0 else 1)


func _play(player: Player, steps: Array, piece: int) -> String:
	var expected := {}
	for index: int in steps.size():
		var step: Dictionary = steps[index]
		player.events.clear()
		_do(player, step, piece)
		expected.merge(step.get("state", {}), true)
		var pairs := {"sends": [player.socket.sent.hex_encode(), step.get("sends", "")]}
		player.socket.sent.clear()
		if step.do == "receive":
			pairs.lost = [
				(
					player.socket.state == PampaSocket.State.CLOSED
					and player.status == PampaClient.Status.LOST
				),
				step.has("lost")
			]
		if step.has("ends"):
			pairs.ends = [[player.status, player.failure.code], [PampaClient.Status.OUT, step.ends]]
		if step.has("events"):
			pairs.events = [_with_exits_sorted(player.events), step.events]
		if step.has("state"):
			pairs.state = [_state_of(player), expected]
		for what: String in pairs:
			if pairs[what][0] != pairs[what][1]:
				return "step %d, %s: %s is not %s" % ([index, what] + pairs[what])
	return "none"


func _do(player: Player, step: Dictionary, piece: int) -> void:
	match step.do:
		"log_in":
			player.log_in(step.name, step.password)
		"reconnect":
			player.socket.close()
			player.settle()
			player.connection.retry_now()
		"command" when "game" in step.action:
			player.act({"game": str(step.action.game).hex_decode()})
		"command":
			player.act(step.action)
		"receive":
			var bytes := str(step.bytes).hex_decode()
			for at: int in range(0, bytes.size(), piece):
				player.socket.arriving = bytes.slice(at, at + piece)
				player.settle()
	player.settle()


func _with_exits_sorted(events: Array) -> Array:
	var sorted := []
	var exits := []
	for event: Array in events + [[""]]:
		if event[0] == "exited":
			exits.append(event)
		else:
			exits.sort()
			sorted += exits + [event]
			exits = []
	return sorted.slice(0, -1)


func _state_of(player: Player) -> Dictionary:
	var view := player.view
	var entities := view.entities.values().map(_entity_row)
	entities.sort()
	var state := {
		"view": null,
		"entities": entities,
		"confirmed": _pose_row(player.prediction.confirmed),
		"predicted": _pose_row(player.pose),
		"pending": player.prediction.pending.size(),
		"details": null,
		"world_version": player.welcome.world_version,
	}
	if view.area.has_area():
		var items := []
		for item: Dictionary in player.details.inventory:
			items.append(_row(item, "id definition amount state expires_ms"))
		state.view = [view.plane, view.subregion.x, view.subregion.y, view.instance]
		state.details = (
			_row(player.details, "state sheet")
			+ [items]
			+ _row(player.details, "step_ms diagonals hidden")
		)
	return state


func _entity_row(entity: PampaEntity) -> Array:
	var row := [entity.id, entity.kind, entity.tile.x, entity.tile.y]
	row += _row(entity, "heading name definition amount solid state step_ms hidden expires_ms")
	row.append(null)
	if not entity.live_tile.is_empty():
		row[-1] = _row(entity.live_tile.merged({"ground": null}), "terrain ground feature graphic")
	return row


func _pose_row(pose: PampaPose) -> Variant:
	if pose == null:
		return null
	return [pose.plane, pose.tile.x, pose.tile.y, pose.heading]


func _row(holder: Variant, names: String) -> Array:
	var row := []
	for field: String in names.split(" "):
		row.append(holder[field])
		if row[-1] is PackedByteArray:
			row[-1] = PackedByteArray(row[-1]).hex_encode()
	return row
