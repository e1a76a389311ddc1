class_name PampaWorld
extends Node
## The static world: its manifest, its definitions, and the regions round the player.

## The world has been fetched, or a release has replaced it.
signal loaded
signal region_loaded(region: PampaRegion)

## Regions that stay in memory.
const KEPT_REGIONS := 36

var files := PampaFiles.new()
## These three are the world's JSON files. Each is empty until it has come, or if there is none.
var manifest := {}
var definitions := {}
var atlas := {}
var region_size := Vector2i.ONE

var _view: PampaView
var _wanted_version := ""
var _is_loading := false
## Each region's file, by column, row and plane.
var _paths: Dictionary[Vector3i, String] = {}
## By path, the least lately wanted first. One that is on its way is null.
var _regions: Dictionary[String, PampaRegion] = {}
var _followed := -Vector3i.ONE


## The live tiles of [param view] override the files.
func _init(view: PampaView) -> void:
	_view = view
	add_child(files)


## Fetches the manifest and what it lists, until it has that version.
func load_version(url: String, version: String, trusted_certificates: X509Certificate) -> void:
	files.base_url = url
	files.trusted_certificates = trusted_certificates
	_wanted_version = version
	if _is_loading:
		return
	_is_loading = true
	while _wanted_version not in ["", manifest.get("version")]:
		await _load()
		if manifest.get("version") != _wanted_version:
			await files.pause()
	_is_loading = false


## Tries no more to fetch the version.
func give_up() -> void:
	_wanted_version = ""


## Fetches the region of a tile and the eight round it.
func follow(plane: int, tile: Vector2i) -> void:
	if _cell(plane, tile) == _followed or manifest.is_empty():
		return
	_followed = _cell(plane, tile)
	for path: String in _paths_round(_followed, _paths):
		_want(path)


func has_region(plane: int, tile: Vector2i) -> bool:
	return region(plane, tile) != null


## Null if there is none, or if it has not come.
func region(plane: int, tile: Vector2i) -> PampaRegion:
	return _regions.get(_paths.get(_cell(plane, tile), ""))


## Those that are in memory.
func regions() -> Array:
	return _regions.values().filter(func(each: PampaRegion) -> bool: return each != null)


## Where a tile comes in its region's lists.
func index(tile: Vector2i) -> int:
	return (tile.y % region_size.y) * region_size.x + tile.x % region_size.x


## A tile's flags, such as [constant PampaRegion.WATER]. What has not come is a wall.
func terrain(plane: int, tile: Vector2i) -> int:
	var tiles := region(plane, tile)
	var stored := PampaRegion.WALL if tiles == null else tiles.terrain[index(tile)]
	return live_tile(plane, tile).get("terrain", stored)


## A [enum PampaRegion.Ground].
func ground(plane: int, tile: Vector2i) -> int:
	var tiles := region(plane, tile)
	return live_tile(plane, tile).get("ground", 0 if tiles == null else tiles.ground[index(tile)])


## A [enum PampaRegion.Feature].
func feature(plane: int, tile: Vector2i) -> int:
	var tiles := region(plane, tile)
	return live_tile(plane, tile).get(
		"feature", 0 if tiles == null else tiles.features[index(tile)]
	)


func live_tile(plane: int, tile: Vector2i) -> Dictionary:
	return _view.live_tile(tile) if plane == _view.plane else {}


## The public keys of one of the "creatures", "objects" or "spells".
func definition(kind: String, number: int) -> Dictionary:
	var all: Dictionary = definitions.get(kind, {})
	return all.get(str(number), {})


## A definition's name, in the player's language if it has that.
func name_of(kind: String, number: int) -> String:
	var keys := definition(kind, number)
	return keys.get("name_" + PampaJson.language(), keys.get("name", ""))


func _load() -> void:
	var next := PampaJson.read(await files.fetch("manifest.json"))
	if next.is_empty() or next.version == manifest.get("version"):
		return
	var listed := {"definitions": definitions, "atlas": atlas}
	for key: String in listed:
		if next[key] == null:
			listed[key] = {}
		elif next[key] != manifest.get(key):
			listed[key] = PampaJson.read(await files.fetch(next[key]))
			if listed[key] == {}:
				return
	var paths: Dictionary[Vector3i, String] = {}
	for entry: Dictionary in next.regions:
		paths[Vector3i(entry.column, entry.row, entry.plane)] = entry.file
	region_size = Vector2i(next.region_size[0], next.region_size[1])
	# Play goes on in the old world until the new one can be walked and drawn.
	for path: String in _paths_round(_followed, paths):
		await _want(path)
	manifest = next
	definitions = listed.definitions
	atlas = listed.atlas
	_paths = paths
	_followed = -Vector3i.ONE
	loaded.emit()


func _want(path: String) -> void:
	var known: PampaRegion = _regions.get(path)
	var was_wanted := _regions.erase(path)
	_regions[path] = known
	if was_wanted:
		return
	if _regions.size() > KEPT_REGIONS:
		_regions.erase(_regions.keys()[0])
	var fetched := PampaRegion.decode(await files.fetch(path), region_size)
	if fetched == null:
		await files.pause()
		_regions.erase(path)
		_followed = -Vector3i.ONE
	elif _regions.has(path):
		_regions[path] = fetched
		region_loaded.emit(fetched)


func _paths_round(centre: Vector3i, paths: Dictionary[Vector3i, String]) -> Array[String]:
	var found: Array[String] = []
	for south: int in [0, -1, 1]:
		for east: int in [0, -1, 1]:
			if paths.has(centre + Vector3i(east, south, 0)):
				found.append(paths[centre + Vector3i(east, south, 0)])
	return found


func _cell(plane: int, tile: Vector2i) -> Vector3i:
	if tile.x < 0 or tile.y < 0:
		return -Vector3i.ONE
	var cell := tile / region_size
	return Vector3i(cell.x, cell.y, plane)
