class_name PampaFrames
extends RefCounted
## Cuts a stream, which may arrive split or joined anywhere, into its messages.

const LARGEST_MESSAGE := 64 << 20

## The stream is not one of messages.
var failed := false
var _reader := PampaReader.new(PackedByteArray())


func push(bytes: PackedByteArray) -> void:
	if not bytes.is_empty():
		_reader = PampaReader.new(_reader.bytes.slice(_reader.at) + bytes)


## Whether the next message is whole.
func has_message() -> bool:
	var start := _reader.at
	var length := _reader.varint()
	failed = length < 0 or length > LARGEST_MESSAGE or (_reader.failed and _reader.end - start > 9)
	var is_whole := not failed and not _reader.failed and length <= _reader.end - _reader.at
	_reader.at = start
	_reader.failed = false
	return is_whole


## The next message, or null if it is not whole yet.
func next() -> PampaReader:
	if not has_message():
		return null
	var length := _reader.varint()
	_reader.at += length
	return PampaReader.new(_reader.bytes.slice(_reader.at - length, _reader.at))
