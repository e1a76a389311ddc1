extends Node
## Plays the game that ships: joins the addon's nodes, and turns keys into commands.

const Figure := preload("res://starter/figure.gd")
## The `objtype` of a boat.
const BOAT := "31"

@onready var client: PampaClient = $Client
@onready var _menu: PampaMenu = $Screen/Menu


func _ready() -> void:
	var bodies: PampaBodies = $World/Bodies
	bodies.player_entered.connect(_follow)
	client.details_changed.connect(_look_for_a_boat)
	client.world.loaded.connect(_look_for_a_boat)
	client.event_received.connect(_on_event)


func _process(_delta: float) -> void:
	var line := get_viewport().gui_get_focus_owner() as LineEdit
	var is_typing := line != null and line.is_editing()
	var way := Input.get_vector("ui_left", "ui_right", "ui_up", "ui_down")
	client.walk(Vector2i.ZERO if is_typing else Vector2i(way.sign()))


func _unhandled_key_input(event: InputEvent) -> void:
	var key := event as InputEventKey
	if not key.pressed or key.echo or client.status != PampaClient.Status.PLAYING:
		return
	match key.keycode:
		KEY_SPACE:
			client.command({"type": "attack"})
		KEY_E:
			_interact()
		KEY_B:
			client.command({"type": "bank"})
		KEY_M:
			client.command({"type": "mailbox"})
		KEY_T:
			var is_character := func(it: PampaEntity) -> bool:
				return it.kind == PampaEntity.Kind.CHARACTER
			client.command({"type": "trade", "target": _nearest(is_character, 0)})
		KEY_ESCAPE when _menu.visible:
			_menu.close()
		var digit when digit >= KEY_1 and digit <= KEY_9 and _menu.visible:
			_menu.choose(digit - KEY_1)
		var digit when digit >= KEY_1 and digit <= KEY_9:
			_use_slot(digit - KEY_1)


func _follow(body: PampaBody) -> void:
	var camera := Camera2D.new()
	camera.zoom = Vector2.ONE * Figure.ZOOM
	camera.offset.x = 40
	body.add_child(camera)


func _on_event(payload: PackedByteArray) -> void:
	var event := PampaJson.read(payload)
	if event.get("type") == "quest_marks":
		$World/Bodies.set_meta("quest_marks", {"!": event.offers, "?": event.receivers})
		$World/Bodies.propagate_call("queue_redraw")


func _interact() -> void:
	var tile := client.pose.tile
	var front := tile + PampaGrid.STEPS[client.pose.heading]
	for entity: PampaEntity in client.view.occupants(tile) + client.view.occupants(front):
		if entity.kind == PampaEntity.Kind.ITEM:
			client.command({"type": "pick_up", "item": entity.id})
			return
		if entity.kind == PampaEntity.Kind.FIXTURE and entity.tile == front:
			client.command({"type": "door"})
			return
	client.command({"type": "talk"})


func _use_slot(slot: int) -> void:
	var hotbar: Array = PampaJson.read(client.details.sheet).get("hotbar", [])
	match hotbar[slot] if slot < hotbar.size() else null:
		{"spell": var spell}:
			var heals: bool = client.world.definition("spells", spell).get("subehp") == "1"
			client.command(
				{
					"type": "cast",
					"spell": spell,
					"target": null if heals else _nearest(_is_foe, null)
				}
			)
		{"item": var definition}:
			for item: Dictionary in client.details.inventory:
				if item.definition == definition:
					client.command({"type": "use", "item": item.id})
					return


## The id of the nearest entity that [param is_wanted], or else [param none].
func _nearest(is_wanted: Callable, none: Variant) -> Variant:
	var nearest: Variant = none
	var least := INF
	for entity: PampaEntity in client.view.entities.values().filter(is_wanted):
		var distance := entity.tile.distance_to(client.pose.tile)
		if distance < least:
			nearest = entity.id
			least = distance
	return nearest


func _is_foe(entity: PampaEntity) -> bool:
	var keys := client.world.definition("creatures", entity.definition)
	return entity.kind == PampaEntity.Kind.CREATURE and keys.get("hostile") == "1"


func _look_for_a_boat() -> void:
	client.sails = false
	for item: Dictionary in client.details.get("inventory", []):
		if client.world.definition("objects", item.definition).get("objtype") == BOAT:
			client.sails = true
