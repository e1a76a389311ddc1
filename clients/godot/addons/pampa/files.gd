class_name PampaFiles
extends Node
## Fetches the world's files over HTTP, a few at a time.

## Another fetch may start.
signal slot_freed

const AT_ONCE := 4
const RETRY_SECONDS := 1.0
const LIMIT_SECONDS := 30.0

var base_url: String
var trusted_certificates: X509Certificate

var _running := 0


## Waits for a file's bytes. They are empty if the fetch failed, and a pause has then passed.
func fetch(path: String) -> PackedByteArray:
	while _running >= AT_ONCE:
		await slot_freed
	_running += 1
	var request := HTTPRequest.new()
	request.timeout = LIMIT_SECONDS
	request.download_chunk_size = 1 << 20
	# A browser has unpacked the body already.
	request.accept_gzip = not OS.has_feature("web")
	request.set_tls_options(TLSOptions.client(trusted_certificates))
	add_child(request)
	var answer := [HTTPRequest.RESULT_CANT_CONNECT, 0]
	if request.request(base_url.path_join(path)) == OK:
		answer = await request.request_completed
	request.queue_free()
	_running -= 1
	slot_freed.emit()
	if answer[0] == HTTPRequest.RESULT_SUCCESS and answer[1] == HTTPClient.RESPONSE_OK:
		return answer[3]
	push_warning("Could not fetch %s: result %d, status %d" % [path, answer[0], answer[1]])
	await pause()
	return PackedByteArray()


## Waits as long as one should before another try.
func pause() -> void:
	var timer := Timer.new()
	add_child(timer)
	timer.start(RETRY_SECONDS)
	await timer.timeout
	timer.queue_free()
