extends PanelContainer
## The log of what is said and what happens, and the line for speaking.

const KEPT_LINES := 200
## What the log says of each event. `{object}` is the name of its definition.
const LINES := {
	"said": "{name}: {text}",
	"spoke": "{name}: {text}",
	"whisper": "{name} whispers: {text}",
	"whispered": "To {name}: {text}",
	"absent": "{name} is not in the world.",
	"announcement": "{name} announces: {text}",
	"notice": "{text}",
	"script_error": "{text}",
	"picked_up": "You take {object} ×{amount}.",
	"received": "{name} gives you {object} ×{amount}.",
	"bought": "You buy {object} ×{amount} for {price} gold.",
	"sold": "You sell {object} ×{amount} for {price} gold.",
	"killed": "You kill {name}, for {xp} experience.",
	"levelled": "{name} reaches level {level}.",
	"revived": "You wake up in town.",
}

@export var client: PampaClient

@onready var _log: RichTextLabel = $Column/Log
@onready var _line: LineEdit = $Column/Line


func _ready() -> void:
	hide()
	_line.text_submitted.connect(_on_submitted)
	client.event_received.connect(_show_event.bind(""))
	client.view.event_received.connect(_on_entity_event)
	client.answered.connect(_on_answered)
	client.status_changed.connect(_on_status_changed)


func _unhandled_key_input(event: InputEvent) -> void:
	var key := event as InputEventKey
	if visible and key.pressed and key.keycode == KEY_ENTER:
		_line.grab_focus()
		accept_event()


func _on_submitted(text: String) -> void:
	var words := text.split(" ", false, 2)
	if words.size() == 3 and words[0] == "/w":
		client.command({"type": "whisper", "name": words[1], "text": words[2]})
	elif text.begins_with("/"):
		var word := words[0].substr(1)
		client.command({"type": word, "text": text.substr(word.length() + 1).strip_edges()})
	elif not words.is_empty():
		client.command({"type": "say", "text": text})
	_line.clear()
	_line.release_focus()


func _on_entity_event(id: int, payload: PackedByteArray) -> void:
	var entity: PampaEntity = client.view.entities.get(id)
	if entity == null:
		_show_event(payload, client.player.name)
	elif entity.kind == PampaEntity.Kind.CREATURE:
		_show_event(payload, client.world.name_of("creatures", entity.definition))
	else:
		_show_event(payload, entity.name)


func _show_event(payload: PackedByteArray, speaker: String) -> void:
	var event := PampaJson.read(payload)
	var line: String = LINES.get(event.get("type"), "")
	event.merge(
		{"name": speaker, "object": client.world.name_of("objects", event.get("definition", -1))}
	)
	# The text goes in last, so that braces in it stay as they are.
	var text := PampaJson.text(event.get("text"))
	event.erase("text")
	_add(line.format(event).replace("{text}", text))


func _on_answered(command: Dictionary, refusal: String) -> void:
	if command.has("game") and not refusal.is_empty():
		_add(refusal.capitalize() + ".")


func _on_status_changed(status: PampaClient.Status, failure: Dictionary) -> void:
	visible = client.pose != null
	if status == PampaClient.Status.LOST:
		_add(failure.detail + " Trying again…")
	elif status == PampaClient.Status.WAITING:
		_add("Waiting for the world…")


func _add(line: String) -> void:
	if not line.is_empty():
		_log.add_text(line + "\n")
	if _log.get_paragraph_count() > KEPT_LINES:
		_log.remove_paragraph(0)
