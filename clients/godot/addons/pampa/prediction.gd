class_name PampaPrediction
extends RefCounted
## Where the player's character will stand once the unanswered commands have run. One for a login.

## The server's last word. It is null before the first.
var confirmed: PampaPose
## The unanswered commands, oldest first.
var pending: Array[Dictionary] = []
## The number of the last command made.
var sent := 0
## Whether the last position put the character elsewhere than predicted.
var corrected := false
## Whether it looks like a push. A short teleport in a line looks the same.
var pushed := false
var pose: PampaPose:
	get:
		return confirmed if _poses.is_empty() else _poses.back()

## Where each pending command leaves the character.
var _poses: Array[PampaPose] = []
var _can_step: Callable


## [param can_step] takes a [PampaPose] and a step as a Vector2i, and guesses if it succeeds.
func _init(can_step: Callable) -> void:
	_can_step = can_step


## Numbers a command, and takes it as done.
func add(action: Dictionary) -> Dictionary:
	sent += 1
	var command := action.merged({"number": sent})
	_poses.append(_after(pose, command))
	pending.append(command)
	return command


## Returns the commands that it answers.
func handle_position(message: Dictionary) -> Array[Dictionary]:
	var count: int = maxi(0, message.answered - (sent - pending.size()))
	var done := pending.slice(0, count)
	var predicted := pose
	var trail := _poses.slice(0, count)
	if confirmed != null:
		trail.push_front(confirmed)
	var tile: Dictionary = message.get("tile", {"plane": 0, "x": 0, "y": 0})
	confirmed = PampaPose.new(tile.plane, Vector2i(tile.x, tile.y), message.heading & 3)
	pending = pending.slice(count)
	_poses = _poses.slice(count)
	var expected: PampaPose = null if trail.is_empty() else trail.back()
	# While the guesses hold they are not made again: someone may since have stepped onto a tile
	# that the player had already left.
	if not confirmed.is_on_tile_of(expected) or confirmed.heading != expected.heading:
		_poses.clear()
		for command: Dictionary in pending:
			_poses.append(_after(pose, command))
	corrected = not pose.is_on_tile_of(predicted)
	pushed = expected != null and _shows_push(trail, message.refused != [])
	return done


func _after(from: PampaPose, command: Dictionary) -> PampaPose:
	var step := Vector2i.ZERO
	var heading: int = command.get("step", command.get("turn", from.heading))
	if command.has("step"):
		step = PampaGrid.STEPS[heading]
	elif command.has("diagonal"):
		step = PampaGrid.DIAGONAL_STEPS[command.diagonal]
		heading = PampaGrid.across(step)
	var moves: bool = step != Vector2i.ZERO and _can_step.call(from, step)
	return PampaPose.new(from.plane, from.tile + step if moves else from.tile, heading)


## [param trail] has the pose confirmed before, and those predicted for the commands now answered.
func _shows_push(trail: Array[PampaPose], refused: bool) -> bool:
	var expected := trail[-1]
	var is_far := func(each: PampaPose) -> bool:
		return PampaGrid.span(each.tile, confirmed.tile) > 1
	var is_push := func(each: PampaPose) -> bool:
		return PampaGrid.is_push(each.tile, confirmed.tile)
	if expected.plane != confirmed.plane:
		return false
	if refused:
		return trail.all(is_far) and trail.any(is_push)
	# One tile is also the difference that a wrong guess about one step makes.
	return is_push.call(expected) and (trail.size() == 1 or is_far.call(expected))
