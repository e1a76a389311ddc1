class_name PampaCodec
extends RefCounted
## Protobuf, as far as Pampa's messages need it. A message is a Dictionary.
##
## A table gives each field as [code]number: [name, type, label][/code]. A type is a
## [enum Variant.Type], or the table of a message. The label can be left out.

## A field that is OPTIONAL, or a message, has no key when it is absent.
enum Presence { ALWAYS, OPTIONAL, REPEATED }


## Check [member PampaReader.failed] afterwards.
static func decode(table: Dictionary, reader: PampaReader) -> Dictionary:
	var message := {}
	for field: Array in table.values():
		if _presence(field) == Presence.REPEATED:
			message[field[0]] = []
		elif _presence(field) == Presence.ALWAYS and field[1] is int:
			message[field[0]] = _default(field[1])
	while reader.at < reader.end:
		var key := reader.varint()
		var field: Array = table.get(key >> 3, [])
		if field.is_empty():
			reader.skip(key & 7)
		elif key & 7 != _wire(field[1]):
			reader.fail()
		elif _presence(field) == Presence.REPEATED:
			var list: Array = message[field[0]]
			list.append(_read(field[1], reader))
		else:
			message[field[0]] = _read(field[1], reader)
	return message


## Writes each field that has a key, even a zero, behind the message's length.
static func frame(table: Dictionary, message: Dictionary) -> PackedByteArray:
	var bytes := PackedByteArray()
	for number: int in table:
		var field: Array = table[number]
		if message.has(field[0]):
			bytes.append_array(_varint(number << 3 | _wire(field[1])))
			bytes.append_array(_write(field[1], message[field[0]]))
	return _varint(bytes.size()) + bytes


static func _presence(field: Array) -> Presence:
	return field[2] if field.size() > 2 else Presence.ALWAYS


static func _default(type: int) -> Variant:
	return "" if type == TYPE_STRING else type_convert(null, type)


static func _wire(type: Variant) -> int:
	var is_number: bool = type is int and (type == TYPE_INT or type == TYPE_BOOL)
	return PampaReader.Wire.VARINT if is_number else PampaReader.Wire.DELIMITED


static func _read(type: Variant, reader: PampaReader) -> Variant:
	if type is Dictionary:
		var inner := PampaReader.new(reader.take())
		var message := decode(type, inner)
		if inner.failed:
			reader.fail()
		return message
	match type:
		TYPE_INT:
			return reader.varint()
		TYPE_BOOL:
			return reader.varint() != 0
		TYPE_STRING:
			return reader.take().get_string_from_utf8()
	return reader.take()


static func _write(type: Variant, value: Variant) -> PackedByteArray:
	if type is Dictionary:
		return frame(type, value)
	if _wire(type) == PampaReader.Wire.VARINT:
		return _varint(int(value))
	var bytes: PackedByteArray = str(value).to_utf8_buffer() if type == TYPE_STRING else value
	return _varint(bytes.size()) + bytes


## No message of a client has a negative number.
static func _varint(value: int) -> PackedByteArray:
	var bytes := PackedByteArray()
	while value >= 0x80:
		bytes.append(value & 0x7f | 0x80)
		value >>= 7
	bytes.append(value)
	return bytes
