class_name PampaEntity
extends RefCounted
## Another entity in view. [PampaView] keeps it up to date.

enum Kind { CHARACTER, CREATURE, ITEM, FIXTURE }

var id: int
var kind: Kind
var tile: Vector2i
## A [enum PampaGrid.Direction].
var heading: int
## Characters only. Others take theirs from their definition.
var name: String
var definition: int
## Items only.
var amount: int
## No other body can enter its tile.
var solid: bool
## The game's public state.
var state: PackedByteArray
## The time of its step. 0 is the world's.
var step_ms: int
## Only some players can see it.
var hidden: bool
## When it ceases to exist, in milliseconds since 1970. 0 is never.
var expires_ms: int
## Unless it is empty, the entity replaces the map's tile: see [constant PampaMessages.LIVE_TILE].
var live_tile: Dictionary


## Reads an Entity message. A crowd sends so many that [PampaCodec] would be too slow.
func read(reader: PampaReader) -> void:
	while reader.at < reader.end:
		var key := reader.varint()
		match key:
			1 << 3:
				id = reader.varint()
			2 << 3:
				kind = reader.varint() as Kind
			3 << 3:
				tile.x = reader.varint()
			4 << 3:
				tile.y = reader.varint()
			5 << 3:
				heading = reader.varint() & 3
			6 << 3 | 2:
				name = reader.take().get_string_from_utf8()
			7 << 3:
				definition = reader.varint()
			8 << 3:
				amount = reader.varint()
			9 << 3:
				solid = reader.varint() != 0
			10 << 3 | 2:
				state = reader.take()
			11 << 3:
				step_ms = reader.varint()
			12 << 3:
				hidden = reader.varint() != 0
			13 << 3 | 2:
				var inner := PampaReader.new(reader.take())
				live_tile = PampaCodec.decode(PampaMessages.LIVE_TILE, inner)
			14 << 3:
				expires_ms = reader.varint()
			_:
				reader.skip(key & 7)
