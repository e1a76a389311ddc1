class_name PampaView
extends RefCounted
## The entities in the nine subregions round the one that the server last named.

signal entered(entity: PampaEntity)
## Its amount, solidity, state, pace, hiding or expiry has changed.
signal changed(entity: PampaEntity)
## It has stepped, turned or jumped.
signal moved(entity: PampaEntity)
## It has left the view or the world, or the view was emptied.
signal exited(entity: PampaEntity)
## A short-lived event of the game, such as speech. It can be about the player's own character.
signal event_received(id: int, payload: PackedByteArray)
## [member subregion], [member plane] or [member instance] has changed.
signal subregion_changed
signal live_tile_changed(tile: Vector2i)

## So many steps are read between two looks at the clock.
const STEPS_AT_ONCE := 32

## The player's own character is never among them.
var entities: Dictionary[int, PampaEntity] = {}
var plane := 0
var subregion := Vector2i.ZERO
## The number of the plane's copy that the player is in, or 0.
var instance := 0
## The tiles in view. It is empty until the character is in the world.
var area := Rect2i()
## Which promise of the protocol the server has broken, if any.
var violation := ""

var _own := 0
var _region_size := Vector2i.ONE
var _update: PampaUpdate
## The newest comes last. It can enter before the one that it replaces exits.
var _live_tiles: Dictionary[Vector2i, Array] = {}


## Empties the view for a new login.
func begin(own: int, region_size: Vector2i) -> void:
	clear()
	_own = own
	_region_size = region_size


func clear() -> void:
	abandon_update()
	area = Rect2i()
	_drop_outside(area)


## What stands or lies on a tile. A live tile does not: it is the tile.
func occupants(tile: Vector2i) -> Array[PampaEntity]:
	var found: Array[PampaEntity] = []
	for entity: PampaEntity in entities.values():
		if entity.tile == tile and entity.live_tile.is_empty():
			found.append(entity)
	return found


## What replaces the map's tile, as in [member PampaEntity.live_tile], or an empty Dictionary.
func live_tile(tile: Vector2i) -> Dictionary:
	if not _live_tiles.has(tile):
		return {}
	var newest: PampaEntity = _live_tiles[tile].back()
	return newest.live_tile


func handle_view(message: Dictionary) -> void:
	var keeps: bool = not message.reset and message.plane == plane and message.instance == instance
	plane = message.plane
	instance = message.instance
	subregion = Vector2i(message.column, message.row)
	area.position = PampaGrid.corner_of(subregion - Vector2i.ONE, _region_size)
	area.end = PampaGrid.corner_of(subregion + Vector2i(2, 2), _region_size)
	_drop_outside(area if keeps else Rect2i())
	subregion_changed.emit()


func begin_update(bytes: PackedByteArray) -> void:
	_update = PampaUpdate.new(bytes)


func is_updating() -> bool:
	return _update != null


func abandon_update() -> void:
	_update = null
	violation = ""


## Applies what is left of an update until [param deadline], in ticks of microseconds.
## Returns whether all of it is done.
func continue_update(deadline: int) -> bool:
	while _update != null and violation.is_empty():
		var reader := _update.reader
		match _update.next():
			PampaUpdate.Field.ENTERED:
				_enter(reader)
			PampaUpdate.Field.CHANGED:
				_change(PampaCodec.decode(PampaMessages.CHANGED, reader))
			PampaUpdate.Field.EVENTS:
				_tell(PampaCodec.decode(PampaMessages.EVENT, reader))
			PampaUpdate.Field.STEPS:
				_step(reader)
			PampaUpdate.Field.MOVED:
				_move(PampaCodec.decode(PampaMessages.MOVED, reader))
			PampaUpdate.Field.EXITED when reader.at < reader.end:
				var entity := _known(reader.varint())
				if entity != null:
					_drop(entity)
			-1:
				_update = null
		if reader.failed:
			violation = "an update cannot be read"
		if Time.get_ticks_usec() >= deadline:
			break
	return _update == null and violation.is_empty()


func _enter(reader: PampaReader) -> void:
	var entity := PampaEntity.new()
	entity.read(reader)
	if entity.id == _own or entities.has(entity.id):
		violation = "entity %d entered twice" % entity.id
	elif not area.has_point(entity.tile):
		violation = "entity %d entered out of view" % entity.id
	elif not reader.failed:
		entities[entity.id] = entity
		if not entity.live_tile.is_empty():
			_live_tiles[entity.tile] = _live_tiles.get(entity.tile, []) + [entity]
			live_tile_changed.emit(entity.tile)
		entered.emit(entity)


func _change(message: Dictionary) -> void:
	var entity := _known(message.id)
	if entity != null:
		for field: String in message:
			entity.set(field, message[field])
		changed.emit(entity)


func _tell(message: Dictionary) -> void:
	if message.entity == _own or _known(message.entity) != null:
		event_received.emit(message.entity, message.payload)


func _step(reader: PampaReader) -> void:
	for _count: int in STEPS_AT_ONCE:
		if reader.at == reader.end:
			return
		var step := reader.varint()
		var entity := _known(step >> 2)
		if entity == null:
			return
		entity.heading = step & 3
		entity.tile += PampaGrid.STEPS[step & 3]
		if area.has_point(entity.tile):
			moved.emit(entity)
		else:
			_drop(entity)


func _move(message: Dictionary) -> void:
	var entity := _known(message.id)
	var tile := Vector2i(message.x, message.y)
	if not area.has_point(tile):
		violation = "entity %d moved out of view" % message.id
	elif entity != null:
		entity.tile = tile
		entity.heading = message.heading & 3
		moved.emit(entity)


func _known(id: int) -> PampaEntity:
	var entity: PampaEntity = entities.get(id)
	if entity == null and area.has_area():
		violation = "entity %d is unknown" % id
	return entity


func _drop_outside(kept: Rect2i) -> void:
	for entity: PampaEntity in entities.values():
		if not kept.has_point(entity.tile):
			_drop(entity)


func _drop(entity: PampaEntity) -> void:
	if not entities.erase(entity.id):
		return
	if not entity.live_tile.is_empty():
		_live_tiles[entity.tile].erase(entity)
		if _live_tiles[entity.tile].is_empty():
			_live_tiles.erase(entity.tile)
		live_tile_changed.emit(entity.tile)
	exited.emit(entity)
