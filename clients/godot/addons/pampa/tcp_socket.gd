class_name PampaTcpSocket
extends PampaSocket
## The stream over TCP, with or without TLS. A web export has no TCP.

var _host: String
var _port: int
var _options: TLSOptions
var _lookup := IP.RESOLVER_INVALID_ID
## The host's addresses that are still to be tried.
var _addresses: Array = []
var _tcp := StreamPeerTCP.new()
var _tls: StreamPeerTLS
var _unsent := PackedByteArray()


## [param tls] is null for plain TCP.
func _init(host: String, port: int, tls: TLSOptions) -> void:
	_host = host
	_port = port
	_options = tls
	problem = "%s:%d cannot be reached." % [host, port]
	if host.is_valid_ip_address():
		_addresses = [host]
	else:
		_lookup = IP.resolve_hostname_queue_item(host)


func poll() -> PackedByteArray:
	if state == State.CONNECTING:
		_connect()
	if state != State.OPEN:
		return PackedByteArray()
	send(PackedByteArray())
	var bytes := PackedByteArray()
	# No more than has come: a read that meets the close loses the last message with it.
	while _available() > 0:
		bytes.append_array(_stream().get_data(_stream().get_available_bytes())[1])
	if not _is_connected():
		state = State.CLOSED
	return bytes


func send(bytes: PackedByteArray) -> void:
	_unsent.append_array(bytes)
	if not _unsent.is_empty() and _is_connected():
		var count: int = _stream().put_partial_data(_unsent)[1]
		_unsent = _unsent.slice(count)


func close() -> void:
	if _lookup != IP.RESOLVER_INVALID_ID:
		IP.erase_resolve_item(_lookup)
		_lookup = IP.RESOLVER_INVALID_ID
	_tcp.disconnect_from_host()
	super()


func _connect() -> void:
	if _lookup != IP.RESOLVER_INVALID_ID:
		if IP.get_resolve_item_status(_lookup) == IP.RESOLVER_STATUS_WAITING:
			return
		_addresses = IP.get_resolve_item_addresses(_lookup)
		IP.erase_resolve_item(_lookup)
		_lookup = IP.RESOLVER_INVALID_ID
	if _tls != null:
		_shake_hands()
		return
	_tcp.poll()
	match _tcp.get_status():
		StreamPeerTCP.STATUS_CONNECTING:
			pass
		StreamPeerTCP.STATUS_CONNECTED:
			_tcp.set_no_delay(true)
			if _options == null:
				state = State.OPEN
			else:
				_tls = StreamPeerTLS.new()
				_tls.connect_to_stream(_tcp, _host, _options)
		_ when _addresses.is_empty():
			state = State.CLOSED
		_:
			_tcp = StreamPeerTCP.new()
			_tcp.connect_to_host(str(_addresses.pop_front()), _port)


func _shake_hands() -> void:
	if _tls.get_status() == StreamPeerTLS.STATUS_HANDSHAKING:
		_tls.poll()
	elif _tls.get_status() == StreamPeerTLS.STATUS_CONNECTED:
		state = State.OPEN
	else:
		problem = "TLS failed: the server has none, or its certificate is not trusted."
		state = State.CLOSED


func _available() -> int:
	if _is_connected():
		_stream().call(&"poll")
	return _stream().get_available_bytes() if _is_connected() else 0


func _is_connected() -> bool:
	if _tls != null:
		return _tls.get_status() == StreamPeerTLS.STATUS_CONNECTED
	return _tcp.get_status() == StreamPeerTCP.STATUS_CONNECTED


func _stream() -> StreamPeer:
	if _tls != null:
		return _tls
	return _tcp
