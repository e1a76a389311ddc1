class_name PampaSocket
extends RefCounted
## A stream of bytes to a gateway. [PampaTcpSocket] and [PampaWebSocket] are its kinds.

enum State { CONNECTING, OPEN, CLOSED }

var state := State.CONNECTING
## Why it is closed, for programs and for people.
var code := "lost"
var problem := "The server cannot be reached."


## Does the socket's work, and returns what has arrived.
func poll() -> PackedByteArray:
	return PackedByteArray()


func send(_bytes: PackedByteArray) -> void:
	pass


func close() -> void:
	state = State.CLOSED
