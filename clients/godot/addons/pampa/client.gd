class_name PampaClient
extends Node
## A player's side of any Pampa game: the connection, the view, the prediction and the static world.
##
## Add it to a scene, set [member url], and call [method register] or [method log_in].
## It knows nothing of a game's rules, and draws nothing.

## [param failure] has a [code]code[/code] and a [code]detail[/code], or is empty.
signal status_changed(status: Status, failure: Dictionary)
## The answer to [method list_characters]. The status is OUT.
signal characters_listed(names: Array, limit: int, token: String)
## [param corrected] says that the server has put the character elsewhere than predicted.
signal pose_changed(pose: PampaPose, corrected: bool, pushed: bool)
signal details_changed
## An event of the game, for this player alone or for everyone.
signal event_received(payload: PackedByteArray)
## [param refusal] is empty if the command was done.
signal answered(command: Dictionary, refusal: String)

## QUEUED is the login queue, WAITING is for a shard, and LOST lasts until a resume succeeds.
enum Status { OUT, CONNECTING, QUEUED, PLAYING, WAITING, LOST }

## A slow machine may give this share of each frame to the network, or it would never catch up.
const SLOW_FRAME_SHARE := 0.1
## A step that is later than this is not made up for.
const LATEST_STEP_MS := 100.0
const GROUP := &"pampa_clients"

## The gateway's HTTP port, where the world's files and the WebSocket are.
@export var url := "http://127.0.0.1:8080"
## The players' port, as tcp://HOST:PORT or tls://HOST:PORT.
## If it is empty, and always on the web, the client uses the WebSocket.
@export var tcp_address := ""
## The certificates to trust, if not the system's.
@export var trusted_certificates: X509Certificate
## What a frame may spend on the server's messages. The rest waits for the next frame.
@export_range(0.5, 16.0, 0.5, "suffix:ms") var frame_budget_ms := 2.0

var status := Status.OUT
## In the login queue, from 1.
var place := 0
var connection := PampaConnection.new()
var view := PampaView.new()
var world := PampaWorld.new(view)
var prediction := PampaPrediction.new(can_step)
## These three are the protocol's messages. Each is empty until it has come.
var welcome := {}
var player := {}
var details := {}
## Whether prediction takes water to be passable. The game's rules decide, so its screens set it.
var sails := false
## Where the character stands, by prediction. It is null outside the world.
var pose: PampaPose:
	get:
		return prediction.pose
## The time of the character's straight step.
var step_ms: int:
	get:
		return details.step_ms if details.get("step_ms") else welcome.get("step_ms", 0)

var _step_due_at := 0.0


func _init() -> void:
	process_mode = PROCESS_MODE_ALWAYS
	add_to_group(GROUP)
	add_child(world)
	connection.lost.connect(_on_lost)
	connection.ended.connect(_on_ended)


func _process(delta: float) -> void:
	var budget := maxf(frame_budget_ms * 1000, delta * 1e6 * SLOW_FRAME_SHARE)
	var deadline := Time.get_ticks_usec() + int(budget)
	connection.poll()
	while view.continue_update(deadline) and Time.get_ticks_usec() < deadline:
		var message := connection.receive()
		if message.is_empty():
			break
		_handle(message)
	if not view.violation.is_empty():
		connection.lose("The server broke the protocol: %s." % view.violation)
	if pose != null:
		world.follow(pose.plane, pose.tile)


func _notification(what: int) -> void:
	if what == NOTIFICATION_PREDELETE:
		connection.ended.disconnect(_on_ended)
		connection.end({})


## The client that a node should use: [param chosen], or else the first in its tree.
static func for_node(node: Node, chosen: PampaClient) -> PampaClient:
	var found := chosen if chosen != null else node.get_tree().get_first_node_in_group(GROUP)
	assert(found != null, "%s needs a PampaClient in the scene, or as an autoload." % node.name)
	return found


## Makes an account and its character, and logs in.
func register(character: String, password: String) -> void:
	start({"register": {"name": character, "password": password}})


func log_in(character: String, password: String) -> void:
	start({"login": {"name": character, "password": password}})


## Logs in with the [code]token[/code] of an earlier [member player], or of a list of characters.
func resume(token: String, character := "") -> void:
	var account := {"resume": {"token": token}}
	start(account if character.is_empty() else {"choose": account.merged({"play": character})})


func list_characters(character: String, password: String) -> void:
	start({"choose": {"login": {"name": character, "password": password}}})


## Makes another character for the account, and plays it.
func create_character(token: String, character: String) -> void:
	start({"choose": {"resume": {"token": token}, "create": character}})


## Logs in with any login message of the protocol, such as [code]{"signed": {"jwt": jwt}}[/code].
func start(login: Dictionary) -> void:
	if not tcp_address.is_empty() and _tcp_parts() == null:
		var detail := "%s is not tcp://HOST:PORT or tls://HOST:PORT." % tcp_address
		connection.end({"code": "bad_address", "detail": detail})
	elif not (url.begins_with("http://") or url.begins_with("https://")):
		connection.end({"code": "bad_address", "detail": "%s is not an http or https URL." % url})
	else:
		view.abandon_update()
		connection.start(_open_socket, login)
		_set_status(Status.CONNECTING)


## The status is OUT once the character is saved.
func log_out(keep_token := false) -> void:
	connection.stop(not keep_token)


## Steps if a step is due. Call it each frame with the way that the player wants, or with zero.
## If a diagonal step is not possible, it takes the free direction.
func walk(way: Vector2i) -> void:
	var now := float(Time.get_ticks_msec())
	if status != Status.PLAYING or now < _step_due_at:
		return
	var step := way.sign()
	if step.x != 0 and step.y != 0 and not can_step(pose, step):
		step = Vector2i(step.x, 0) if can_step(pose, Vector2i(step.x, 0)) else Vector2i(0, step.y)
	var direction := PampaGrid.STEPS.find(step)
	var diagonal := PampaGrid.DIAGONAL_STEPS.find(step)
	if step == Vector2i.ZERO or not world.has_region(pose.plane, pose.tile):
		_step_due_at = 0
	elif act({"step": direction} if direction >= 0 else {"diagonal": diagonal}) > 0:
		# Counted from when it was due, or frames that come late would slow the walk.
		var start_at := _step_due_at if now - _step_due_at < LATEST_STEP_MS else now
		_step_due_at = start_at + step_ms * (1.0 if direction >= 0 else PampaGrid.DIAGONAL_TIME)


## Sends a command of a game that speaks JSON, as [method act] does.
func command(fields: Dictionary) -> int:
	return act({"game": PampaJson.write(fields)})


## Sends [code]{"step": direction}[/code], [code]turn[/code], [code]diagonal[/code] or
## [code]{"game": bytes}[/code], and predicts it. Returns its number, or 0 if it cannot be sent now.
func act(action: Dictionary) -> int:
	if action.size() != 1 or not (action.has("game") or action.values()[0] in range(4)):
		push_error("An action is one direction from 0 to 3, or bytes, and not %s." % action)
		return 0
	if status != Status.PLAYING or prediction.pending.size() >= welcome.max_pending:
		return 0
	connection.send({"command": prediction.add(action)})
	var number := prediction.sent
	pose_changed.emit(pose, false, false)
	return number


## Guesses whether a step, straight or diagonal, will succeed. Override it if your rules differ.
func can_step(from: PampaPose, step: Vector2i) -> bool:
	for entity: PampaEntity in view.occupants(from.tile + step):
		if entity.solid:
			return false
	if step.x == 0 or step.y == 0:
		return _is_passable(from.plane, from.tile + step, PampaGrid.STEPS.find(step))
	var legs: Array[int] = [PampaGrid.across(step), PampaGrid.along(step)]
	for leg: int in legs:
		var corner := from.tile + PampaGrid.STEPS[leg]
		for entity: PampaEntity in view.occupants(corner):
			if entity.solid and entity.kind == PampaEntity.Kind.FIXTURE:
				return false
		if not (
			_is_passable(from.plane, corner, leg)
			and _is_passable(from.plane, from.tile + step, leg)
		):
			return false
	return details.get("diagonals", false)


func _is_passable(plane: int, tile: Vector2i, direction: int) -> bool:
	var terrain := world.terrain(plane, tile)
	return terrain & (1 << direction) == 0 and (sails or terrain & PampaRegion.WATER == 0)


func _open_socket() -> PampaSocket:
	var tls := TLSOptions.client(trusted_certificates)
	var parts := _tcp_parts()
	if parts == null or OS.has_feature("web"):
		return PampaWebSocket.new("ws" + url.trim_prefix("http").path_join("ws"), tls)
	var options := tls if parts.get_string(1) == "tls" else null
	return PampaTcpSocket.new(parts.get_string(2), int(parts.get_string(3)), options)


func _tcp_parts() -> RegExMatch:
	return RegEx.create_from_string(r"^(tcp|tls)://\[?(.+?)\]?:(\d+)/?$").search(tcp_address)


func _handle(message: Dictionary) -> void:
	match message:
		{"update": var bytes}:
			view.begin_update(bytes)
		{"position": var position}:
			_handle_position(position)
		{"event": var payload}:
			event_received.emit(payload)
		{"view": var notice}:
			var is_first := not view.area.has_area()
			view.handle_view(notice)
			if is_first:
				_set_status(Status.PLAYING)
		{"details": var latest}:
			details = latest
			details_changed.emit()
		{"welcome": var latest}:
			welcome = latest
			_load_world()
		{"world_changed": var version}:
			welcome.world_version = version
			_load_world()
		{"logged_in": var login}:
			_forget_character()
			player = login
			view.begin(login.entity, Vector2i(welcome.region_width, welcome.region_height))
			if status == Status.QUEUED:
				_set_status(Status.CONNECTING)
		{"waiting": var wait}:
			place = wait.place
			if wait.waiting:
				_set_status(Status.QUEUED if place > 0 else Status.WAITING)
			else:
				_set_status(Status.PLAYING if view.area.has_area() else Status.CONNECTING)
		{"characters": var list}:
			# The socket is not kept, as a player may take longer to choose than the gateway waits.
			connection.end({})
			characters_listed.emit(list.names, list.limit, list.token)


func _handle_position(position: Dictionary) -> void:
	if position.answered > prediction.sent:
		view.violation = "command %d was never sent" % position.answered
		return
	var refusals: Dictionary[int, String] = {}
	for refusal: Dictionary in position.refused:
		refusals[refusal.number] = refusal.reason
	var done := prediction.handle_position(position)
	pose_changed.emit(pose, prediction.corrected, prediction.pushed)
	for each: Dictionary in done:
		answered.emit(each, refusals.get(each.number, ""))


func _load_world() -> void:
	world.load_version(url.path_join("world"), welcome.world_version, trusted_certificates)


func _on_lost(failure: Dictionary) -> void:
	view.abandon_update()
	_set_status(Status.LOST, failure)


func _on_ended(failure: Dictionary) -> void:
	world.give_up()
	view.clear()
	_forget_character()
	_set_status(Status.OUT, failure)


func _forget_character() -> void:
	prediction = PampaPrediction.new(can_step)
	player = {}
	details = {}


func _set_status(next: Status, failure := {}) -> void:
	status = next
	status_changed.emit(next, failure)
