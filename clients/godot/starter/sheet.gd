extends PanelContainer
## The character's health, bag and quests.

const SLOTS := ["weapon", "armour", "shield", "helmet"]

@export var client: PampaClient

@onready var _vitals: Label = $Column/Vitals
@onready var _bag: ItemList = $Column/Bag
@onready var _hotbar: Label = $Column/Hotbar
@onready var _quests: Label = $Column/Quests


func _ready() -> void:
	hide()
	client.details_changed.connect(_show_details)
	client.world.loaded.connect(_show_details)
	client.status_changed.connect(_show_details.unbind(2))
	client.event_received.connect(_on_event)
	_bag.item_activated.connect(_use)


func _show_details() -> void:
	visible = not client.details.is_empty()
	if not visible:
		return
	var state := PampaJson.read(client.details.state)
	var fields := state.merged({"hp": 0, "name": client.player.name})
	fields.merge(PampaJson.read(client.details.sheet))
	_vitals.text = "{name}, level {level}\nHealth {hp}/{max_hp}\nMana {mana}/{max_mana}".format(
		fields
	)
	var worn := SLOTS.map(func(slot: String) -> Variant: return state.get(slot))
	_show_hotbar(fields.get("hotbar", []))
	_bag.clear()
	for item: Dictionary in client.details.inventory:
		var line := "%s ×%d" % [client.world.name_of("objects", item.definition), item.amount]
		_bag.set_item_metadata(
			_bag.add_item(line + (" (on)" if item.definition in worn else "")), item.id
		)


func _show_hotbar(slots: Array) -> void:
	var names := PackedStringArray()
	for index: int in slots.size():
		match slots[index]:
			{"item": var item}:
				names.append("%d %s" % [index + 1, client.world.name_of("objects", item)])
			{"spell": var spell}:
				names.append("%d %s" % [index + 1, client.world.name_of("spells", spell)])
	_hotbar.text = " · ".join(names)


func _use(row: int) -> void:
	client.command({"type": "use", "item": _bag.get_item_metadata(row)})


func _on_event(payload: PackedByteArray) -> void:
	var event := PampaJson.read(payload)
	if event.get("type") != "quests":
		return
	var lines := PackedStringArray()
	for quest: Dictionary in event.quests:
		if quest.done:
			continue
		lines.append(PampaJson.text(quest.title))
		for goal: Dictionary in quest.goals:
			lines.append("  %s %d/%d" % [PampaJson.text(goal.text), goal.have, goal.need])
	_quests.text = "\n".join(lines)
