class_name PampaMenu
extends PanelContainer
## Draws the server's menus: conversations, shops, and whatever a script opens.
##
## It speaks the JSON of the game that ships. Give it a Theme to change its look.

## The most that can be chosen, where the option sets no limit.
const LARGEST_AMOUNT := 10000
const SMALLEST_LIST := Vector2(280, 160)

## If it is not set, the first in the tree.
@export var client: PampaClient

## The open menu's event, or an empty Dictionary.
var menu := {}

var _title := Label.new()
var _text := Label.new()
var _options := VBoxContainer.new()


func _ready() -> void:
	client = PampaClient.for_node(self, client)
	var column := VBoxContainer.new()
	var scroll := ScrollContainer.new()
	var closer := Button.new()
	closer.text = "Close"
	closer.pressed.connect(close)
	for label: Label in [_title, _text]:
		label.autowrap_mode = TextServer.AUTOWRAP_WORD_SMART
		label.auto_translate_mode = AUTO_TRANSLATE_MODE_DISABLED
		column.add_child(label)
	_title.modulate = Color.KHAKI
	_options.size_flags_horizontal = SIZE_EXPAND_FILL
	scroll.size_flags_vertical = SIZE_EXPAND_FILL
	scroll.horizontal_scroll_mode = ScrollContainer.SCROLL_MODE_DISABLED
	scroll.custom_minimum_size = SMALLEST_LIST
	scroll.add_child(_options)
	column.add_child(scroll)
	column.add_child(closer)
	add_child(column)
	hide()
	client.event_received.connect(_on_event)
	client.status_changed.connect(_on_status_changed.unbind(1))
	_on_status_changed(client.status)


## [param answer] has the [code]amount[/code] or [code]text[/code] that the option asks for.
func choose(option: int, answer := {}) -> void:
	var options: Array = menu.get("options", [])
	var chosen: Dictionary = options[option] if option < options.size() else {"disabled": true}
	if not chosen.get("disabled", false):
		var usual := {"type": "choose", "menu": menu.get("id"), "option": option}
		client.command(answer.merged(chosen.get("command", usual)))


func close() -> void:
	client.command(menu.get("on_close", {"type": "close_menu"}))
	open({})


## Draws a menu, or none. In a menu of your own, give each option the [code]command[/code] that it
## sends. The menu may have a command [code]on_close[/code].
func open(next: Dictionary) -> void:
	menu = next
	visible = not menu.is_empty()
	var speaker := client.world.name_of("creatures", menu.get("creature", -1))
	_title.text = PampaJson.text(menu.get("title", speaker))
	_text.text = PampaJson.text(menu.get("text"))
	for row: Node in _options.get_children():
		_options.remove_child(row)
		row.queue_free()
	for option: Dictionary in menu.get("options", []):
		_options.add_child(_row(option, _options.get_child_count()))


func _on_event(payload: PackedByteArray) -> void:
	var event := PampaJson.read(payload)
	match event.get("type"):
		"menu":
			open(event)
		"menu_closed" when menu.has("id"):
			open({})


func _on_status_changed(status: PampaClient.Status) -> void:
	if status == PampaClient.Status.PLAYING:
		# The server then shows again what was open before a lost connection.
		client.command({"type": "refresh"})
	elif status != PampaClient.Status.WAITING:
		open({})


func _row(option: Dictionary, number: int) -> Control:
	var row := HBoxContainer.new()
	var button := Button.new()
	var object := client.world.name_of("objects", option.get("definition", -1))
	button.text = PampaJson.text(option.get("label", object))
	if option.has("amount"):
		button.text += " ×%d" % option.amount
	if option.has("price"):
		button.text += " · " + tr("%d gold") % option.price
	button.disabled = option.get("disabled", false)
	# Or the arrow keys would move the focus, and Space would press it again.
	button.focus_mode = FOCUS_NONE
	button.alignment = HORIZONTAL_ALIGNMENT_LEFT
	button.autowrap_mode = TextServer.AUTOWRAP_WORD_SMART
	button.auto_translate_mode = AUTO_TRANSLATE_MODE_DISABLED
	button.size_flags_horizontal = SIZE_EXPAND_FILL
	row.add_child(button)
	match option.get("asks"):
		"amount":
			var amount := SpinBox.new()
			amount.min_value = 1
			amount.max_value = option.get("amount", LARGEST_AMOUNT)
			amount.update_on_text_changed = true
			row.add_child(amount)
			amount.get_line_edit().text_submitted.connect(button.pressed.emit.unbind(1))
			button.pressed.connect(func() -> void: choose(number, {"amount": amount.value}))
		"text":
			var line := LineEdit.new()
			line.size_flags_horizontal = SIZE_EXPAND_FILL
			row.add_child(line)
			line.text_submitted.connect(button.pressed.emit.unbind(1))
			button.pressed.connect(func() -> void: choose(number, {"text": line.text}))
		_:
			button.pressed.connect(choose.bind(number))
	return row
