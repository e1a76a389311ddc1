class_name PampaUpdate
extends RefCounted
## Goes through the entries of an Update message, in the order of their fields' numbers.

enum Field { NONE, ENTERED, CHANGED, EVENTS, STEPS, MOVED, EXITED }

## At the entry that [method next] has found.
var reader: PampaReader
var _field := Field.NONE
## For each field, where its entries start and end, in pairs.
var _ranges: Array[PackedInt32Array] = [[], [], [], [], [], [], []]
var _taken := 0


func _init(bytes: PackedByteArray) -> void:
	reader = PampaReader.new(bytes)


## The field of the next entry, or -1 at the end. What was left of an entry comes again.
## NONE has nothing to read: the wire can have any order, so a first pass finds the entries.
func next() -> int:
	if reader.failed:
		return -1
	if reader.at < reader.end:
		if _field == Field.NONE:
			_find_entry()
		return _field
	while _taken == _ranges[_field].size():
		if _field == Field.EXITED:
			return -1
		_field = (_field + 1) as Field
		_taken = 0
	reader.at = _ranges[_field][_taken]
	reader.end = _ranges[_field][_taken + 1]
	_taken += 2
	return _field


func _find_entry() -> void:
	var key := reader.varint()
	var start := reader.skip(key & 7)
	if key >> 3 >= Field.ENTERED and key >> 3 <= Field.EXITED:
		_ranges[key >> 3].append(start)
		_ranges[key >> 3].append(reader.at)
