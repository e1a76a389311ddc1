class_name PampaWebSocket
extends PampaSocket
## The stream over a WebSocket, which works on every platform.

## Godot closes a socket whose message does not fit, and a crowded view is over a megabyte.
const BUFFER_BYTES := 8 << 20
## A game in a hidden tab reads none until it shows again.
const QUEUED_MESSAGES := 1 << 15
const NORMAL_CLOSE := 1000

var _peer := WebSocketPeer.new()


func _init(url: String, tls: TLSOptions) -> void:
	_peer.inbound_buffer_size = BUFFER_BYTES
	_peer.max_queued_packets = QUEUED_MESSAGES
	problem = "%s cannot be reached." % url
	if _peer.connect_to_url(url, tls) != OK:
		state = State.CLOSED


func poll() -> PackedByteArray:
	var bytes := PackedByteArray()
	_peer.poll()
	while _peer.get_available_packet_count() > 0:
		bytes.append_array(_peer.get_packet())
	match _peer.get_ready_state():
		WebSocketPeer.STATE_OPEN:
			state = State.OPEN
		WebSocketPeer.STATE_CLOSED:
			state = State.CLOSED
			# Godot drops the last message if the close comes with it, so the reason repeats it.
			var reason := _peer.get_close_reason().split(": ", true, 1)
			if _peer.get_close_code() == NORMAL_CLOSE and reason.size() == 2:
				code = reason[0]
				problem = reason[1]
	return bytes


func send(bytes: PackedByteArray) -> void:
	if _peer.get_ready_state() == WebSocketPeer.STATE_OPEN:
		_peer.send(bytes)


func close() -> void:
	_peer.close()
	super()
