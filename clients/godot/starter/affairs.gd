extends Node
## Shows the bank, the mailbox, a trade and invitations, each as a menu.

## What to ask for again after each of these commands.
const RENEWS := {"deposit": "bank", "withdraw": "bank", "collect": "mailbox"}
## Accept waits this long after the other's offer changes, so that a late swap gains nothing.
const SECOND_LOOK_SECONDS := 1.5

@export var client: PampaClient
@export var menu: PampaMenu

var _trade := {}
var _second_look := Timer.new()


func _ready() -> void:
	add_child(_second_look)
	_second_look.one_shot = true
	_second_look.timeout.connect(_show_trade)
	client.event_received.connect(_on_event)
	client.answered.connect(_on_answered)


func _on_event(payload: PackedByteArray) -> void:
	var event := PampaJson.read(payload)
	match event.get("type"):
		"bank":
			var bag: Array = client.details.inventory
			var options := _options("Take", "withdraw", event.items)
			menu.open({"title": "Bank", "options": options + _options("Store", "deposit", bag)})
		"mailbox":
			var lines := PackedStringArray()
			for letter: Dictionary in event.letters:
				lines.append("%s: %s" % [letter.name, letter.text])
			var options := _options("Take", "collect", event.items, false)
			menu.open({"title": "Mailbox", "text": "\n".join(lines), "options": options})
		"invited":
			_ask("Join the party of " + event.name, {"type": "join_party", "name": event.name})
		"trade_asked":
			_ask("Trade with " + event.name, {"type": "trade", "target": event.from})
		"trade":
			if event.theirs != _trade.get("theirs", []):
				_second_look.start(SECOND_LOOK_SECONDS)
			_trade = event
			_show_trade()
		"trade_ended":
			_trade = {}
			_second_look.stop()
			if menu.menu.has("on_close"):
				menu.open({})
		"party" when menu.menu.has("is_question"):
			menu.open({})


func _on_answered(command: Dictionary, _refusal: String) -> void:
	var type: Variant = PampaJson.read(command.get("game", PackedByteArray())).get("type")
	if type in RENEWS and menu.visible:
		client.command({"type": RENEWS[type]})


## It never replaces another menu, or a stranger could turn a player's click into a yes.
func _ask(label: String, command: Dictionary) -> void:
	if not menu.visible:
		menu.open({"is_question": true, "options": [{"label": label, "command": command}]})


func _show_trade() -> void:
	var text := "You give: %s\nYou get: %s" % [_list(_trade.mine), _list(_trade.theirs)]
	var accept := {
		"label": "Accept",
		"disabled": _trade.accepted or not _second_look.is_stopped(),
		"command": {"type": "accept", "revision": _trade.revision},
	}
	var shown := {
		"title": "Trade with " + _trade.name,
		"text": text + ("\n%s accepts." % _trade.name if _trade.they_accepted else ""),
		"options": [accept] + _options("Offer", "offer", client.details.get("inventory", [])),
		"on_close": {"type": "cancel_trade"},
	}
	menu.open(shown)


func _options(verb: String, type: String, items: Array, asks_amount := true) -> Array:
	var options := []
	for item: Dictionary in items:
		var option := {
			"label": "%s %s" % [verb, client.world.name_of("objects", item.definition)],
			"amount": item.amount,
			"asks": "amount" if asks_amount and item.amount > 1 else "",
			"command": {"type": type, "item": item.id},
		}
		options.append(option)
	return options


func _list(items: Array) -> String:
	var names := PackedStringArray()
	for item: Dictionary in items:
		var line := "%s ×%d" % [client.world.name_of("objects", item.definition), item.amount]
		names.append(line + (" " + str(item.data) if item.has("data") else ""))
	return ", ".join(names) if names else "nothing"
