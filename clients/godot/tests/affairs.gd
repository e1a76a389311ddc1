extends "res://tests/starter.gd"
## Banks, trades, joins a party and reads mail in the starter project. Bo has no screen.

var _bo := PampaClient.new()
var _bos_trade := {}


func _initialize() -> void:
	await enter("Gala")
	root.add_child(_bo)
	_bo.url = _client.url
	_bo.event_received.connect(_on_bos_event)
	_bo.register("Bo", "correct horse")
	await playing(_bo)

	await press(KEY_B)
	await choose("Store Boat")
	await choose("Take Boat")
	await until("the boat", func() -> bool: return option("Store Boat") >= 0)
	await press(KEY_ESCAPE)

	var gala: int = _client.player.entity
	await until("Gala", func() -> bool: return _bo.view.entities.has(gala))
	_bo.command({"type": "trade", "target": gala})
	await choose("Trade with Bo")
	await choose("Offer Healing Potion")
	await until("the offer", func() -> bool: return _bos_trade.get("theirs", []) != [])
	_bo.command({"type": "offer", "item": _bo.details.inventory[-2].id, "amount": 1})
	await until("his own", func() -> bool: return _bos_trade.mine != [])
	_bo.command({"type": "accept", "revision": _bos_trade.revision})
	await until("Bo's yes", func() -> bool: return "Bo accepts" in _menu.menu.text)
	await choose("Accept")
	await logged("Trade done.")

	_bo.command({"type": "invite", "name": "Gala"})
	await choose("Join the party of Bo")
	await logged("Party: ")
	await press(KEY_ENTER)
	await press(KEY_ESCAPE)
	await until("the keys", func() -> bool: return root.gui_get_focus_owner() == null)
	await say("/p all here")
	await logged("[Party] Gala: all here")

	var item: int = _bo.details.inventory[-1].id
	_bo.command({"type": "mail", "name": "Gala", "text": "For you", "item": item, "amount": 1})
	await logged("You have mail from Bo.")
	await press(KEY_M)
	await choose("Take ")
	await until("an empty mailbox", func() -> bool: return option("Take ") < 0)
	check("the letter", _menu.menu.text == "Bo: For you")
	quit()


func _on_bos_event(payload: PackedByteArray) -> void:
	if PampaJson.read(payload).type == "trade":
		_bos_trade = PampaJson.read(payload)
