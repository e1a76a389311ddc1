class_name PampaConnection
extends RefCounted
## One login, over as many sockets as it takes. Once it has a token it resumes by itself.
##
## A failure is a Dictionary with a [code]code[/code] for programs and a [code]detail[/code] for
## people.

## It is trying again.
signal lost(failure: Dictionary)
## It has given up. The failure is empty after a logout.
signal ended(failure: Dictionary)

const PING_MS := 2000
## Counted in pings and not in time, as a game in the background may get no frames.
const SILENT_PINGS := 4
const FIRST_RETRY_MS := 100
const LONGEST_RETRY_MS := 4000
## A login that lasts this long counts as a success, and the next retry is prompt again.
const STABLE_MS := 5000
## The failures after which the same token is worth another try.
const PASSING: Array[String] = [
	"lost",
	"restarting",
	"full",
	"too_many_connections",
	"unavailable",
	"slow",
	"timeout",
	"throttled"
]

var round_trip_ms := 0

var _open: Callable
var _socket: PampaSocket
var _frames: PampaFrames
var _login := {}
var _greeted := false
var _failures := 0
var _silence := 0
## These are ticks of milliseconds, or -1.
var _logged_in_at := -1
var _retry_at := -1
var _ping_at := -1


## [param open] returns a new [PampaSocket].
func start(open: Callable, login: Dictionary) -> void:
	_open = open
	_login = login
	_failures = 0
	_connect()


## Logs out, or stops trying to log in. [param forget] revokes the token.
func stop(forget: bool) -> void:
	_login = {}
	if _logged_in_at >= 0:
		send({"logout": {"forget": forget}})
	else:
		end({})


## The message is dropped if there is no open socket.
func send(message: Dictionary) -> void:
	if _greeted:
		_socket.send(PampaCodec.frame(PampaMessages.CLIENT_MESSAGE, message))


## Reads the socket, and does what is due. Call it each frame.
func poll() -> void:
	var now := Time.get_ticks_msec()
	if _retry_at >= 0 and now >= _retry_at:
		_connect()
	if _socket == null:
		return
	var bytes := _socket.poll()
	_frames.push(bytes)
	if not bytes.is_empty():
		_silence = 0
	if not _greeted and _socket.state == PampaSocket.State.OPEN:
		_greeted = true
		send({"hello": {"version": PampaMessages.VERSION}})
		send(_login)
	if now >= _ping_at:
		_ping_at = now + PING_MS
		_silence += 1
		if _silence > SILENT_PINGS:
			lose("The server does not answer.")
		else:
			send({"ping": {"value": now}})


## The next message that has arrived, or an empty Dictionary.
func receive() -> Dictionary:
	while _socket != null:
		var reader := _frames.next()
		if reader == null and not _frames.failed:
			# Only now, as the last message says why it was closed.
			if _socket.state == PampaSocket.State.CLOSED:
				_fail({"code": _socket.code, "detail": _socket.problem})
			break
		var message := (
			{} if reader == null else PampaCodec.decode(PampaMessages.SERVER_MESSAGE, reader)
		)
		if reader == null or reader.failed:
			lose("The server's message cannot be read.")
		elif not message.is_empty() and not _consumes(message):
			return message
	return {}


## Whether a whole message waits.
func is_behind() -> bool:
	return _socket != null and _frames.has_message()


## Ends the pause before the next try, as when the device is online again.
func retry_now() -> void:
	if _retry_at >= 0:
		_connect()


## Gives up the socket, and resumes on another if it can.
func lose(detail: String) -> void:
	_fail({"code": "lost", "detail": detail})


## Closes the socket for good.
func end(failure: Dictionary) -> void:
	_close()
	_login = {}
	ended.emit(failure)


func _consumes(message: Dictionary) -> bool:
	match message:
		{"pong": var pong}:
			round_trip_ms = Time.get_ticks_msec() - pong.value
		{"login_failed": var failure}:
			_fail(failure)
		{"closed": var failure}:
			_fail(failure)
		{"logged_out": _}:
			end({})
		{"logged_in": var player}:
			# By name, as the account may have played another character before the next try.
			_login = {"choose": {"resume": {"token": player.token}, "play": player.name}}
			_logged_in_at = Time.get_ticks_msec()
			return false
		_:
			return false
	return true


func _connect() -> void:
	_close()
	_socket = _open.call()
	_frames = PampaFrames.new()
	_ping_at = Time.get_ticks_msec() + PING_MS


func _fail(failure: Dictionary) -> void:
	if not _is_repeatable() or failure.code not in PASSING:
		end({} if _login.is_empty() else failure)
		return
	var now := Time.get_ticks_msec()
	if _logged_in_at >= 0 and now - _logged_in_at > STABLE_MS:
		_failures = 0
	_close()
	# At random, so that the players of a lost gateway do not all come back at once.
	var longest := minf(LONGEST_RETRY_MS, FIRST_RETRY_MS * pow(2, _failures))
	_retry_at = now + int(longest * randf_range(0.5, 1))
	_failures += 1
	lost.emit(failure)


## A password is never sent twice. Nor is a new character's name: it may have been made unanswered.
func _is_repeatable() -> bool:
	var account: Dictionary = _login.get("choose", _login)
	return account.has("resume") and not account.has("create")


func _close() -> void:
	if _socket != null:
		_socket.close()
	_socket = null
	_greeted = false
	_silence = 0
	_logged_in_at = -1
	_retry_at = -1
