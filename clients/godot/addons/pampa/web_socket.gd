class_name PampaWebSocket
extends PampaSocket
## The stream over a WebSocket, which works on every platform.

## Godot closes a socket whose message does not fit, and a crowded view is over a megabyte.
const BUFFER_BYTES := 8 << 20

var _peer := WebSocketPeer.new()


func _init(url: String, tls: TLSOptions) -> void:
	_peer.inbound_buffer_size = BUFFER_BYTES
	if _peer.connect_to_url(url, tls) != OK:
		problem = "%s cannot be reached." % url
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
	return bytes


func send(bytes: PackedByteArray) -> void:
	if _peer.get_ready_state() == WebSocketPeer.STATE_OPEN:
		_peer.send(bytes)


func close() -> void:
	_peer.close()
	super()
