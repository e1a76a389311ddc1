class_name PampaPose
extends RefCounted
## Where the player's character stands, and which way it faces. It never changes.

var plane: int
var tile: Vector2i
## A [enum PampaGrid.Direction].
var heading: int


func _init(on_plane: int, at: Vector2i, facing: int) -> void:
	plane = on_plane
	tile = at
	heading = facing


func is_on_tile_of(other: PampaPose) -> bool:
	return other != null and plane == other.plane and tile == other.tile
