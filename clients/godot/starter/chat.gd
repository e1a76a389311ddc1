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
	"learned": "You learn a spell.",
	"revived": "You wake up in town.",
	"mail": "You have mail from {name}.",
	"mailed": "Your letter to {name} is sent.",
	"invite_sent": "You invite {name}.",
	"party_chat": "[Party] {name}: {text}",
	"trade_ended": "Trade {result}.",
}
## Each word's command, and the fields that the line fills. Any other word is a script's.
const WORDS := {
	"w": ["whisper", "name", "text"],
	"mail": ["mail", "name", "text"],
	"invite": ["invite", "name"],
	"p": ["party_chat", "text"],
	"leave": ["leave_party"],
}

@export var client: PampaClient

var _is_away := false

@onready var _log: RichTextLabel = $Column/Log
@onready var _line: LineEdit = $Column/Line


func _ready() -> void:
	hide()
	_line.text_submitted.connect(_on_submitted)
	_line.editing_toggled.connect(_on_editing_toggled)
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
	if text == "/help":
		_add("/w NAME TEXT, /mail NAME TEXT, /invite NAME, /p TEXT, /leave")
	elif text.begins_with("/"):
		var word := text.substr(1).get_slice(" ", 0)
		var fields: Array = WORDS.get(word, [word, "text"])
		var values := text.split(" ", false, maxi(fields.size() - 1, 1))
		var command := {"type": fields[0]}
		for index: int in range(1, fields.size()):
			command[fields[index]] = values[index] if index < values.size() else ""
		client.command(command)
	elif not text.strip_edges().is_empty():
		client.command({"type": "say", "text": text})
	_line.clear()


func _on_editing_toggled(is_editing: bool) -> void:
	if not is_editing:
		_line.release_focus.call_deferred()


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
	var members: Array = event.members if event.get("type") == "party" else []
	if not members.is_empty():
		_add("Party: " + ", ".join(members.map(func(it: Dictionary) -> String: return it.name)))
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
	var is_away := status in [PampaClient.Status.LOST, PampaClient.Status.WAITING]
	if is_away and not _is_away:
		_add(failure.get("detail", "") + " Waiting for the world…")
	elif _is_away and status == PampaClient.Status.PLAYING:
		_add("You are back.")
	_is_away = is_away


func _add(line: String) -> void:
	if not line.is_empty():
		_log.add_text(line + "\n")
	if _log.get_paragraph_count() > KEPT_LINES:
		_log.remove_paragraph(0)
