extends PampaBody
## Draws an entity of the game that ships with plain shapes. Put your sprites here.

const ZOOM := 1.5
const SPEECH_SECONDS := 4.0
const FONT_SIZE := 14
const TEXT_WIDTH := 360

var _speech := ""
var _speech_timer: Tween


func _ready() -> void:
	changed.connect(queue_redraw)
	client.world.loaded.connect(queue_redraw)
	event_received.connect(_on_event)


func _draw() -> void:
	self_modulate.a = 0.5 if entity.hidden else 1.0
	match entity.kind:
		PampaEntity.Kind.ITEM:
			draw_rect(Rect2(-6, -4, 12, 10), Color.GOLD)
			_write(client.world.name_of("objects", entity.definition), 18, Color.KHAKI)
		PampaEntity.Kind.FIXTURE:
			draw_rect(Rect2(-15, -15, 30, 30), Color.SADDLE_BROWN, entity.solid)
		PampaEntity.Kind.CREATURE:
			var is_hostile: bool = (
				client.world.definition("creatures", entity.definition).get("hostile") == "1"
			)
			var title := client.world.name_of("creatures", entity.definition)
			_draw_person(Color.INDIAN_RED if is_hostile else Color.BURLYWOOD, title)
			var marks: Dictionary = get_parent().get_meta("quest_marks", {})
			for mark: String in marks:
				if _speech.is_empty() and entity.definition in marks[mark]:
					_write(mark, -16, Color.GOLD)
		_:
			_draw_person(Color.ROYAL_BLUE, entity.name)


func _draw_person(colour: Color, title: String) -> void:
	draw_rect(Rect2(-10, -12, 20, 24), Color.BLACK)
	draw_rect(Rect2(-9, -11, 18, 22), colour)
	draw_rect(
		Rect2(PampaGrid.STEPS[entity.heading] * 6 - Vector2i(3, 3), Vector2(6, 6)), Color.WHITE
	)
	var state := PampaJson.read(entity.state)
	var health: float = float(state.get("hp", 0)) / state.max_hp if state.has("max_hp") else 1.0
	if health < 1:
		draw_rect(Rect2(-12, -18, 24, 4), Color.BLACK)
		draw_rect(Rect2(-12, -18, 24 * health, 4), Color.LIME_GREEN)
	_write(title, 25, Color.WHITE)
	_write(_speech, -22, Color.LIGHT_YELLOW)


func _write(text: String, y: float, colour: Color) -> void:
	var font := ThemeDB.fallback_font
	# At the screen's own scale, so that it stays sharp.
	draw_set_transform(Vector2(0, y), 0, Vector2.ONE / ZOOM)
	var at := Vector2(-TEXT_WIDTH / 2.0, 0)
	var centred := HORIZONTAL_ALIGNMENT_CENTER
	draw_string_outline(font, at, text, centred, TEXT_WIDTH, FONT_SIZE, 4, Color.BLACK)
	draw_string(font, at, text, centred, TEXT_WIDTH, FONT_SIZE, colour)


func _on_event(payload: PackedByteArray) -> void:
	var event := PampaJson.read(payload)
	match event.get("type"):
		"said", "spoke":
			_say(PampaJson.text(event.text))
		"hurt":
			_say("-%d" % event.damage)


func _say(text: String) -> void:
	_speech = text
	queue_redraw()
	if _speech_timer != null:
		_speech_timer.kill()
	if not text.is_empty():
		_speech_timer = create_tween()
		_speech_timer.tween_callback(_say.bind("")).set_delay(SPEECH_SECONDS)
