class_name PampaJson
extends RefCounted
## For games whose payloads are JSON, as that of the game that ships are.


## Empty unless the bytes are a JSON object. Whole numbers are ints, so an id can be sent back.
static func read(bytes: PackedByteArray) -> Dictionary:
	var json := JSON.new()
	if bytes.is_empty() or json.parse(bytes.get_string_from_utf8()) != OK:
		return {}
	return _with_ints(json.data) if json.data is Dictionary else {}


## Whole numbers lose their ".0", which the server would refuse.
static func write(fields: Dictionary) -> PackedByteArray:
	var json := JSON.stringify(_with_ints(fields))
	# Godot leaves most control characters raw, and writes one as \v, which JSON does not have.
	json = json.replace("\\\\", "\\u005c").replace("\\v", "\\u000b")
	for control: int in range(1, 32):
		json = json.replace(char(control), "\\u%04x" % control)
	return json.to_utf8_buffer()


## A text of the game, in the player's language, or else in English, or else in any.
static func text(value: Variant) -> String:
	if value is not Dictionary:
		return "" if value == null else str(value)
	var languages: Dictionary = value
	var any: String = "" if languages.is_empty() else languages.values()[0]
	return languages.get(language(), languages.get("en", any))


## Such as "es".
static func language() -> String:
	return TranslationServer.get_locale().get_slice("_", 0)


static func _with_ints(value: Variant) -> Variant:
	if value is float and value == floorf(value) and absf(value) < 1 << 53:
		return int(value)
	if value is Array:
		var list: Array = value
		return list.map(_with_ints)
	if value is Dictionary:
		var copy := {}
		for key: Variant in value:
			copy[key] = _with_ints(value[key])
		return copy
	return value
