extends "res://tests/starter.gd"
## Takes a quest in the content that ships, and talks with a browser player and a Python one.

const ROSA := 100


func _initialize() -> void:
	await enter("Gala")
	await _walk_up_to(ROSA)
	await press(KEY_E)
	await choose("New quest")
	await choose("Accept")
	var quests: Label = _main.get_node("Screen/Sheet/Column/Quests")
	await until("the quest", func() -> bool: return "0/5" in quests.text)
	var bag: ItemList = _main.get_node("Screen/Sheet/Column/Bag")
	check("the bag", range(bag.item_count).map(bag.get_item_text).has("Dagger ×1 (on)"))
	print("Gala is ready")

	await logged("Bruno: [b]Plain[/b] {name}")
	await logged("Bruno: Hola, from Firefox")
	await logged("Pia: Hola, from Python")
	await say("¡Hola, from Godot!")
	await logged("Gala: ¡Hola, from Godot!")
	await press(KEY_E)
	await until("the conversation", _menu.is_visible)
	await painted()
	var bodies: PampaBodies = _main.get_node("World/Bodies")
	check("a body for each", bodies.bodies.size() == _client.view.entities.size() + 1)
	var image := await picture()
	var middle := bodies.player.get_global_transform_with_canvas().origin
	check("the player is drawn", image.get_pixelv(middle).to_html() == Color.ROYAL_BLUE.to_html())
	quit()


## Holds the arrow keys, along a shortest way, until it faces the creature.
func _walk_up_to(definition: int) -> void:
	var is_it := func(it: PampaEntity) -> bool: return it.definition == definition
	await until("the creature", func() -> bool: return _client.view.entities.values().any(is_it))
	var goal: PampaEntity = _client.view.entities.values().filter(is_it)[0]
	var actions: Array[String] = ["ui_up", "ui_right", "ui_down", "ui_left"]
	await until(
		"the walk",
		func() -> bool:
			actions.map(Input.action_release)
			var pose := _client.pose
			if pose.tile + PampaGrid.STEPS[pose.heading] == goal.tile:
				return _client.prediction.pending.is_empty()
			Input.action_press(actions[_first_step(goal.tile)])
			return false
	)


func _first_step(goal: Vector2i) -> int:
	var first := {_client.pose.tile: -1}
	var tiles: Array[Vector2i] = [_client.pose.tile]
	for tile: Vector2i in tiles:
		for way: int in 4:
			var next := tile + PampaGrid.STEPS[way]
			var began: int = way if first[tile] < 0 else first[tile]
			if next == goal:
				return began
			if (
				next not in first
				and _client.can_step(PampaPose.new(0, tile, 0), PampaGrid.STEPS[way])
			):
				first[next] = began
				tiles.append(next)
	return 0
