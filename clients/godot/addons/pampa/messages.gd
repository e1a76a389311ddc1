class_name PampaMessages
extends RefCounted
## The tables of client.proto and region.proto, for [PampaCodec].

const VERSION := 1
const BYTES := TYPE_PACKED_BYTE_ARRAY
const OPTIONAL := PampaCodec.Presence.OPTIONAL
const REPEATED := PampaCodec.Presence.REPEATED

const CREDENTIALS := {1: ["name", TYPE_STRING], 2: ["password", TYPE_STRING]}
const RESUME := {1: ["token", TYPE_STRING]}
const SIGNED := {1: ["jwt", TYPE_STRING]}
const PING := {1: ["value", TYPE_INT]}
const FAILURE := {1: ["code", TYPE_STRING], 2: ["detail", TYPE_STRING]}
const COMMAND := {
	1: ["number", TYPE_INT],
	2: ["step", TYPE_INT],
	3: ["turn", TYPE_INT],
	4: ["game", BYTES],
	5: ["diagonal", TYPE_INT],
}
const CHOOSE := {
	1: ["login", CREDENTIALS],
	2: ["resume", RESUME],
	3: ["signed", SIGNED],
	4: ["play", TYPE_STRING],
	5: ["create", TYPE_STRING],
}
const CHANGE_PASSWORD := {
	1: ["name", TYPE_STRING], 2: ["password", TYPE_STRING], 3: ["new_password", TYPE_STRING]
}
const CLIENT_MESSAGE := {
	1: ["command", COMMAND],
	2: ["hello", {1: ["version", TYPE_INT]}],
	3: ["register", CREDENTIALS],
	4: ["login", CREDENTIALS],
	5: ["resume", RESUME],
	6: ["logout", {1: ["forget", TYPE_BOOL]}],
	7: ["ping", PING],
	8: ["change_password", CHANGE_PASSWORD],
	9: ["signed", SIGNED],
	10: ["choose", CHOOSE],
}

const LIVE_TILE := {
	1: ["terrain", TYPE_INT],
	2: ["ground", TYPE_INT, OPTIONAL],
	3: ["feature", TYPE_INT],
	4: ["graphic", TYPE_INT],
}
const CHANGED := {
	1: ["id", TYPE_INT],
	2: ["amount", TYPE_INT],
	3: ["solid", TYPE_BOOL],
	4: ["state", BYTES],
	5: ["step_ms", TYPE_INT],
	6: ["hidden", TYPE_BOOL],
	7: ["expires_ms", TYPE_INT],
}
const EVENT := {1: ["entity", TYPE_INT], 2: ["payload", BYTES]}
const MOVED := {
	1: ["id", TYPE_INT], 2: ["x", TYPE_INT], 3: ["y", TYPE_INT], 4: ["heading", TYPE_INT]
}
const POSITION := {
	1: ["answered", TYPE_INT],
	2: ["tile", {1: ["plane", TYPE_INT], 2: ["x", TYPE_INT], 3: ["y", TYPE_INT]}],
	3: ["heading", TYPE_INT],
	4: ["refused", {1: ["number", TYPE_INT], 2: ["reason", TYPE_STRING]}, REPEATED],
}
const VIEW := {
	1: ["plane", TYPE_INT],
	2: ["column", TYPE_INT],
	3: ["row", TYPE_INT],
	4: ["reset", TYPE_BOOL],
	5: ["instance", TYPE_INT],
}
const ITEM := {
	1: ["id", TYPE_INT],
	2: ["definition", TYPE_INT],
	3: ["amount", TYPE_INT],
	4: ["state", BYTES],
	5: ["expires_ms", TYPE_INT],
}
const DETAILS := {
	1: ["state", BYTES],
	2: ["sheet", BYTES],
	3: ["inventory", ITEM, REPEATED],
	4: ["step_ms", TYPE_INT],
	5: ["diagonals", TYPE_BOOL],
	6: ["hidden", TYPE_BOOL],
}
const WELCOME := {
	1: ["version", TYPE_INT],
	2: ["world", TYPE_STRING],
	3: ["world_version", TYPE_STRING],
	4: ["region_width", TYPE_INT],
	5: ["region_height", TYPE_INT],
	6: ["window_width", TYPE_INT],
	7: ["window_height", TYPE_INT],
	8: ["step_ms", TYPE_INT],
	9: ["max_pending", TYPE_INT],
}
const CHARACTERS := {
	1: ["names", TYPE_STRING, REPEATED], 2: ["limit", TYPE_INT], 3: ["token", TYPE_STRING]
}
## An update stays bytes, which [PampaView] reads a part at a time.
const SERVER_MESSAGE := {
	1: ["update", BYTES, OPTIONAL],
	2: ["position", POSITION],
	3: ["view", VIEW],
	4: ["details", DETAILS],
	5: ["event", BYTES, OPTIONAL],
	6: ["welcome", WELCOME],
	7:
	["logged_in", {1: ["entity", TYPE_INT], 2: ["name", TYPE_STRING], 3: ["token", TYPE_STRING]}],
	8: ["login_failed", FAILURE],
	9: ["logged_out", {}],
	10: ["closed", FAILURE],
	11: ["waiting", {1: ["waiting", TYPE_BOOL], 2: ["place", TYPE_INT]}],
	12: ["pong", PING],
	13: ["characters", CHARACTERS],
	14: ["world_changed", TYPE_STRING, OPTIONAL],
}

## A layer's graphics stay packed until it is drawn.
const LAYER := {
	1: ["level", TYPE_INT],
	2: ["number", TYPE_INT],
	3: ["transparency", TYPE_INT],
	4: ["graphics", BYTES],
}
const REGION_FILE := {
	1: ["width", TYPE_INT],
	2: ["height", TYPE_INT],
	3: ["terrain", BYTES],
	4: ["ground", BYTES],
	5: ["features", BYTES],
	7: ["layers", LAYER, REPEATED],
	8: ["scenery", {1: ["index", TYPE_INT], 2: ["definition", TYPE_INT]}, REPEATED],
}
