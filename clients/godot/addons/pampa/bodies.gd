class_name PampaBodies
extends Node2D
## Keeps a [PampaBody] for each entity in view, and one for the player, and moves them smoothly.

## The player's body has been made. A camera can be added to it.
signal player_entered(body: PampaBody)

## If it is not set, the first in the tree.
@export var client: PampaClient
## Its root must extend [PampaBody]. Without it, each body is a plain square.
@export var scene: PackedScene
## A body stands at the centre of its tile.
@export var tile_size := Vector2(32, 32)

## By the entity's id.
var bodies: Dictionary[int, PampaBody] = {}
## The player's own, or null.
var player: PampaBody

var _moving: Dictionary[PampaBody, bool] = {}
## The plane and instance that the player's body is drawn in.
var _place := Vector2i.ZERO


func _ready() -> void:
	client = PampaClient.for_node(self, client)
	y_sort_enabled = true
	client.view.entered.connect(_add)
	client.view.exited.connect(_remove)
	client.view.moved.connect(_on_moved)
	client.view.changed.connect(_on_changed)
	client.view.event_received.connect(_on_event)
	client.view.subregion_changed.connect(_on_subregion_changed)
	client.pose_changed.connect(_on_pose_changed)
	client.details_changed.connect(_on_details_changed)
	client.status_changed.connect(_on_status_changed.unbind(1))
	client.view.entities.values().map(_add)
	# Later, so that a parent can first connect to `player_entered`.
	_catch_up.call_deferred()


func _process(delta: float) -> void:
	for body: PampaBody in _moving.keys():
		body.motion.advance(delta * 1000)
		_place_body(body)
		if not body.motion.is_moving():
			_moving.erase(body)


func _catch_up() -> void:
	if client.pose != null:
		_on_pose_changed(client.pose, false, false)
		_on_subregion_changed()


func _add(entity: PampaEntity) -> void:
	if not entity.live_tile.is_empty():
		return
	var body: PampaBody = Plain.new() if scene == null else scene.instantiate()
	body.client = client
	body.entity = entity
	body.motion.jump(entity.tile)
	_set_pace(body)
	_place_body(body)
	bodies[entity.id] = body
	add_child(body)


func _remove(entity: PampaEntity) -> void:
	var body: PampaBody = bodies.get(entity.id)
	if body != null:
		bodies.erase(entity.id)
		_moving.erase(body)
		body.queue_free()


func _on_moved(entity: PampaEntity) -> void:
	var body := bodies[entity.id]
	body.motion.follow(entity.tile)
	_moving[body] = true
	body.changed.emit()


func _on_changed(entity: PampaEntity) -> void:
	if bodies.has(entity.id):
		_set_pace(bodies[entity.id])
		bodies[entity.id].changed.emit()


func _on_event(id: int, payload: PackedByteArray) -> void:
	if bodies.has(id):
		bodies[id].event_received.emit(payload)


func _on_pose_changed(pose: PampaPose, corrected: bool, pushed: bool) -> void:
	if player != null and player.entity.id != client.player.entity:
		_remove_player()
	if player == null:
		var entity := PampaEntity.new()
		entity.id = client.player.entity
		entity.name = client.player.name
		entity.tile = pose.tile
		_add(entity)
		player = bodies[entity.id]
		_on_details_changed()
		player_entered.emit(player)
	player.entity.tile = pose.tile
	player.entity.heading = pose.heading
	if corrected:
		player.motion.correct(pose.tile, pushed)
	_on_moved(player.entity)


func _on_details_changed() -> void:
	if player != null and not client.details.is_empty():
		for field: String in ["state", "step_ms", "hidden"]:
			player.entity.set(field, client.details[field])
		_on_changed(player.entity)


func _on_subregion_changed() -> void:
	var place := Vector2i(client.view.plane, client.view.instance)
	if place != _place and player != null:
		player.motion.jump(player.entity.tile)
		_place_body(player)
	_place = place


func _on_status_changed(status: PampaClient.Status) -> void:
	if status == PampaClient.Status.OUT and player != null:
		_remove_player()


func _remove_player() -> void:
	if bodies.get(player.entity.id) == player:
		_remove(player.entity)
	player = null


func _set_pace(body: PampaBody) -> void:
	body.motion.step_ms = body.entity.step_ms if body.entity.step_ms > 0 else client.welcome.step_ms


func _place_body(body: PampaBody) -> void:
	body.position = (body.motion.position + Vector2(0.5, 0.5)) * tile_size


class Plain:
	extends PampaBody

	func _draw() -> void:
		draw_rect(Rect2(-10, -10, 20, 20), Color.from_hsv(entity.kind / 4.0, 0.7, 0.9))
		draw_string(ThemeDB.fallback_font, Vector2(-16, 26), entity.name)
