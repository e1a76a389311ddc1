class_name PampaReader
extends RefCounted
## Reads protobuf's values from a range of bytes.

enum Wire { VARINT = 0, FIXED64 = 1, DELIMITED = 2, FIXED32 = 5 }

var bytes: PackedByteArray
var at: int
var end: int
## It has met bytes that are not protobuf. It is then at its end.
var failed := false


func _init(source: PackedByteArray) -> void:
	bytes = source
	end = source.size()


func varint() -> int:
	var value := 0
	var shift := 0
	while at < end and shift < 64:
		var byte := bytes[at]
		at += 1
		value |= (byte & 0x7f) << shift
		if byte < 0x80:
			return value
		shift += 7
	fail()
	return 0


## The bytes of a length-delimited value.
func take() -> PackedByteArray:
	var length := varint()
	return bytes.slice(at - length, at) if _advance(length) else PackedByteArray()


## Passes over a value, and returns where its content began.
func skip(wire: int) -> int:
	var length := varint() if wire == Wire.DELIMITED else 0
	var start := at
	match wire:
		Wire.DELIMITED:
			_advance(length)
		Wire.VARINT:
			varint()
		Wire.FIXED64:
			_advance(8)
		Wire.FIXED32:
			_advance(4)
		_:
			fail()
	return start


func fail() -> void:
	failed = true
	at = end


func _advance(length: int) -> bool:
	if length < 0 or length > end - at:
		fail()
	else:
		at += length
	return not failed
