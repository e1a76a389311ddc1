-- Made by `pampa types`. Do not edit it.

--- An entity or an item. Compare ids with `==`, and use them as keys. A client sends one as a number, so use `tostring` on that.
export type Id = string
--- `x` grows east and `y` south.
export type Tile = { plane: number, x: number, y: number }
export type Direction = "north" | "east" | "south" | "west"
export type Way = Direction | "north_east" | "south_east" | "south_west" | "north_west"
--- An actor counts as a fixture.
export type Kind = "character" | "creature" | "item" | "fixture"
export type Recovery = "try_again" | "send_back" | "give_up"
export type Terrain = { wall: boolean?, water: boolean?, safe: boolean?, no_creatures: boolean?, roof: boolean? }
export type Ground = "void" | "grass" | "forest" | "sand" | "dirt" | "road" | "snow" | "cave" | "paving" | "boards" | "bridge" | "water" | "shallows" | "lava" | "field"
export type Feature = "none" | "wall" | "cliff" | "tree" | "pine" | "palm" | "bush" | "rock" | "fence" | "teleport" | "sign" | "furniture" | "flowers" | "torch" | "grave" | "well"
--- What stands in place of one of the map's tiles. Without `ground`, the map's stays.
export type LiveTile = { terrain: Terrain?, ground: Ground?, feature: Feature?, graphic: number? }
--- A stack. `state` is its `data` as JSON.
export type Item = { id: Id, definition: number, amount: number, data: any, state: string }
--- Made by `container`.
export type Container = { __container: true }
--- Where items are: an entity's inventory, the ground, or a container.
export type Holder = Id | Tile | Container
--- Every key of a definition, as text.
export type Definition = { [string]: string? }
export type Online = { id: Id, name: string }
--- An entity in view. It may be a moment old. Its fields can only be read, and it cannot be stored: keep its `id`.
export type Entity = {
	id: Id,
	kind: Kind,
	name: string,
	definition: number,
	tile: Tile,
	heading: Direction,
	is_solid: boolean,
	is_hidden: boolean,
	pace: number,
	--- The game's public state, as clients get it.
	public: { [string]: any },
	--- Present if it is an item on the ground.
	item: Item?,
}
--- Goes to clients as JSON, of 16 KiB at most.
export type Event = { type: string, [string]: any }
--- One text for all, or one for each language: `{ en = "Hello", es = "Hola" }`.
export type Text = string | { [string]: string }
--- An option with no `choice` and no `opens` closes the menu.
export type Option = {
	label: Text?,
	--- An item to draw and name, how many there are, and the gold for one. They are only shown.
	item: number?,
	amount: number?,
	price: number?,
	--- Has the player give an amount, up to `amount`, or a line of text.
	asks: ("amount" | "text")?,
	disabled: boolean?,
	--- The `on.choice` to run, and what it gets. The client never sees these.
	choice: string?,
	data: any,
	--- One of the game's own menus, for the menu's `creature`.
	opens: ("buy" | "sell" | "bank" | "talk")?,
}
--- Without a title, the name of its `creature` is shown.
export type Menu = { title: Text?, creature: number?, text: Text?, options: { Option } }
export type Goal = { text: Text, have: number, need: number }
export type Quest = { id: string, title: Text, text: Text, done: boolean, goals: { Goal } }
export type Party = { id: string, members: { Online } }

--- The entity that a hook runs for, and the world round it.
export type Ctx = {
	--- What scripts keep for this entity. Change the table, and it is saved. It holds 32 KiB of
	--- texts, numbers, booleans, lists, and tables with texts as keys.
	state: (self: Ctx) -> { [string]: any },
	--- As `state`, for 2 KiB that everyone in view gets.
	public_state: (self: Ctx) -> { [string]: any },
	id: (self: Ctx) -> Id,
	kind: (self: Ctx) -> Kind,
	--- A character's or an actor's name, or else that of its definition.
	name: (self: Ctx) -> string,
	--- Its name, if it is an actor.
	actor: (self: Ctx) -> string?,
	--- The same for all characters of one account.
	account: (self: Ctx) -> Id?,
	--- The role that an operator has given the account, such as "staff", or "".
	role: (self: Ctx) -> string,
	--- The number of its definition.
	definition: (self: Ctx) -> number,
	--- The keys of its definition.
	keys: (self: Ctx) -> Definition,
	tile: (self: Ctx) -> Tile,
	heading: (self: Ctx) -> Direction,
	--- Where it first appeared, and where a creature respawns.
	home: (self: Ctx) -> Tile,
	--- The seconds of one straight step.
	pace: (self: Ctx) -> number,
	--- The seconds since 1970, on which all shards agree.
	now: (self: Ctx) -> number,
	--- The tags of which others need one to see this entity.
	seen_by: (self: Ctx) -> { string },
	--- The tags that this entity holds.
	sight: (self: Ctx) -> { string },
	--- A whole number from `least` to `most`.
	random: (self: Ctx, least: number, most: number) -> number,
	--- True in this share of the calls, from 0 to 1.
	chance: (self: Ctx, share: number) -> boolean,
	--- Commits the entity's state before anyone is told, so that no crash can undo this hook.
	--- A hook that changes items, records or tiles does so anyway.
	save: (self: Ctx) -> (),
	--- Keeps this character in the world for up to 50 seconds, even if its player leaves.
	stay: (self: Ctx, seconds: number) -> (),
	set_home: (self: Ctx, home: Tile) -> (),
	--- Sets whether it keeps bodies off its tile. False if another is there.
	set_solid: (self: Ctx, solid: boolean) -> boolean,
	face: (self: Ctx, direction: Direction) -> (),
	--- From 0.04 to 10.
	set_pace: (self: Ctx, seconds: number) -> (),
	--- Tries a step, at the entity's pace. Of a step, a push, a teleport, a despawn and a kick, only a hook's last is done.
	step: (self: Ctx, way: Way) -> (),
	--- Tries a step at once.
	force_step: (self: Ctx, way: Way) -> (),
	--- Moves it up to 16 tiles in a line.
	push: (self: Ctx, way: Way, tiles: number) -> (),
	--- Goes to the free tile nearest to `to`, if it may be there.
	teleport: (self: Ctx, to: Tile) -> (),
	--- The same, also where it may not be, such as on water.
	force_teleport: (self: Ctx, to: Tile) -> (),
	--- Hides it from all who hold none of the tags. With none, all see it.
	set_seen_by: (self: Ctx, tags: { string }) -> (),
	--- Gives it a tag, or takes that away.
	set_sight: (self: Ctx, tag: string, holds: boolean) -> (),
	--- Takes this creature, fixture or actor out of the world: for good, or until it respawns.
	despawn: (self: Ctx, returns_in: number?) -> (),
	--- Closes the player's connection.
	kick: (self: Ctx, reason: string) -> (),
	--- Keeps a character's account from logging in. 0 seconds let it again.
	ban: (self: Ctx, name: string, seconds: number, reason: string) -> (),
	--- As it was before this hook. Changes to items happen when the hook ends.
	inventory: (self: Ctx) -> { Item },
	--- How many of an item the inventory had before this hook.
	count: (self: Ctx, item: number) -> number,
	--- The stacks of any holder. The hook may run again while they are read from the database.
	items_in: (self: Ctx, holder: Holder) -> { Item },
	--- The seconds until a stack ceases to exist, if it will.
	time_left: (self: Ctx, stack: Item) -> number?,
	--- The keys of an item's definition.
	item_keys: (self: Ctx, item: number) -> Definition,
	--- A world-wide record. It can be a fraction of a second old, unless this hook also writes it.
	record: (self: Ctx, name: string) -> any,
	record_names: (self: Ctx, prefix: string) -> { string },
	--- Makes an item in this entity's inventory. If there is no room, the hook is undone.
	give: (self: Ctx, item: number, amount: number?) -> (),
	--- Destroys so many of an item in the inventory, from any stacks. False, with no change, if it has fewer.
	take: (self: Ctx, item: number, amount: number?) -> boolean,
	--- Makes a stack anywhere. It can have data, and cease to exist after some seconds.
	create_item: (self: Ctx, item: number, amount: number, to: Holder, data: any, seconds: number?) -> (),
	--- Moves a stack, or `amount` of it. If it is not at `from` just as described, the hook is undone.
	move_item: (self: Ctx, stack: Item, from: Holder, to: Holder, amount: number?) -> (),
	destroy_item: (self: Ctx, stack: Item, from: Holder, amount: number?) -> (),
	set_item_data: (self: Ctx, stack: Item, at: Holder, data: any, amount: number?) -> (),
	--- Has a stack cease to exist after some seconds, or without them never.
	set_item_expiry: (self: Ctx, stack: Item, at: Holder, seconds: number?) -> (),
	--- Writes a world-wide record. `nil` deletes it.
	set_record: (self: Ctx, name: string, value: any) -> (),
	channels: (self: Ctx) -> { string },
	--- The character of this name, if its player is in the world.
	online: (self: Ctx, name: string) -> Online?,
	all_online: (self: Ctx) -> { Online },
	--- In `on.undelivered`, why the effect came back: "absent", "unavailable" or "undone".
	bounce: (self: Ctx) -> string?,
	--- Sends an event to this character's player.
	tell: (self: Ctx, event: Event) -> (),
	--- Sends an event about this entity to all who see it.
	emit: (self: Ctx, event: Event) -> (),
	--- Sends an event to every player.
	broadcast: (self: Ctx, event: Event) -> (),
	--- Sends an event to every player in a channel.
	publish: (self: Ctx, channel: string, event: Event) -> (),
	--- False if the character is in 32 others.
	join_channel: (self: Ctx, channel: string) -> boolean,
	leave_channel: (self: Ctx, channel: string) -> boolean,
	--- Has the `on.effect` of this name run for another entity, wherever it is. A crash can lose it.
	send: (self: Ctx, to: Id, effect: string, data: any) -> (),
	send_to_name: (self: Ctx, character: string, effect: string, data: any) -> (),
	send_to_actor: (self: Ctx, actor: string, effect: string, data: any) -> (),
	--- As `send`, but it runs exactly once whatever crashes, and waits for a character who is logged out.
	post: (self: Ctx, to: Id, effect: string, data: any) -> (),
	post_to_name: (self: Ctx, character: string, effect: string, data: any) -> (),
	post_to_actor: (self: Ctx, actor: string, effect: string, data: any) -> (),
	--- Has the `on.effect` of this name run for this entity later. Timers are saved. An entity can have 48.
	after: (self: Ctx, seconds: number, effect: string, data: any) -> (),
	--- Cancels this entity's timers for an effect, or without one all that scripts have set.
	cancel_timers: (self: Ctx, effect: string?) -> (),
	--- Has `data` sent to the operator's `--webhook-url`, until that server takes it.
	webhook: (self: Ctx, kind: string, data: any) -> (),
	--- The other entities in view, nearest first. Give a kind and a number of steps to get fewer, which is much faster.
	nearby: (self: Ctx, kind: Kind?, within: number?) -> { Entity },
	--- The other entities on a tile of the view.
	at: (self: Ctx, tile: Tile) -> { Entity },
	--- An entity, if it is in view.
	entity: (self: Ctx, id: Id) -> Entity?,
	--- Whether a solid entity is on a tile of the view.
	is_occupied: (self: Ctx, tile: Tile) -> boolean,
	--- Whether a tile is in view.
	sees: (self: Ctx, tile: Tile) -> boolean,
	--- The key of the map that a tile is in, as `map_tile` takes it.
	map_at: (self: Ctx, tile: Tile) -> string?,
	terrain: (self: Ctx, tile: Tile) -> Terrain,
	live_tile: (self: Ctx, tile: Tile) -> LiveTile?,
	--- Where a step would lead, whoever may stand there. Nothing if it is blocked.
	step_from: (self: Ctx, from: Tile, way: Way) -> Tile?,
	--- The tile's trigger number. 0 is none.
	trigger: (self: Ctx, tile: Tile) -> number,
	--- A property, such as "name" or "music", of the zones at a tile or else of its map. "" if there is none.
	property: (self: Ctx, tile: Tile, key: string) -> string,
	--- The properties of each zone that holds a tile, the smallest first.
	zones: (self: Ctx, tile: Tile) -> { Definition },
	--- The keys of a creature's definition.
	creature_keys: (self: Ctx, creature: number) -> Definition,
	spell_keys: (self: Ctx, spell: number) -> Definition,
	--- The exit of the instance that this entity is in, if it is in one.
	exit: (self: Ctx) -> Tile?,
	--- Changes a tile anywhere: for some seconds, or for good.
	set_tile: (self: Ctx, tile: Tile, live: LiveTile, seconds: number?) -> (),
	--- Makes a tile as the map has it again.
	clear_tile: (self: Ctx, tile: Tile) -> (),
	--- Opens a copy of a plane, and returns the copy's plane. It closes when it has been empty for some seconds.
	open_instance: (self: Ctx, plane: number, exit: Tile, empty_for: number) -> number,
	--- Makes a creature on the free tile nearest to `at`. `state` is its first `ctx:state()`.
	spawn: (self: Ctx, creature: number, at: Tile, state: { [string]: any }?) -> Id,
	--- Makes a fixture, of an item's definition.
	spawn_fixture: (self: Ctx, item: number, at: Tile, state: { [string]: any }?) -> Id,
	--- Makes an actor: an entity with a name and no tile. If one has this name, the hook is undone.
	spawn_actor: (self: Ctx, name: string, state: { [string]: any }?) -> Id,
	--- Shows the player a menu or a dialogue, in place of any other. It closes if the character walks away.
	menu: (self: Ctx, menu: Menu) -> (),
	close_menu: (self: Ctx) -> (),
	--- Opens the conversation that such a creature has with no script.
	usual_talk: (self: Ctx, creature: number) -> (),
	--- Shows a line to this character's player.
	notify: (self: Ctx, text: Text) -> (),
	--- Shows a line to every player.
	announce: (self: Ctx, text: Text) -> (),
	--- Speaks to all in view.
	say: (self: Ctx, text: Text) -> (),
	--- A player's text, cleaned to be passed on. It refuses the command if the player is muted, or speaks too fast.
	utter: (self: Ctx, text: string) -> string,
	--- Replaces the quest log that the player sees.
	show_quests: (self: Ctx, quests: { Quest }) -> (),
	--- 0 for the dead, and for what cannot be attacked.
	hp: (self: Ctx) -> number,
	max_hp: (self: Ctx) -> number,
	--- Whether this entity sees the target, and no safe zone stands between them.
	may_fight: (self: Ctx, target: Id) -> boolean,
	--- The items that a character wears and wields.
	equipment: (self: Ctx) -> { number },
	--- Heals this entity, unless it is dead.
	heal: (self: Ctx, amount: number) -> (),
	--- Hurts this entity, as a trap or a poison does. Armour does not help.
	harm: (self: Ctx, amount: number) -> (),
	--- Strikes an entity on the next tile. Its defence counts, and so do safe zones.
	strike: (self: Ctx, target: Id, force: number) -> (),
	--- Hurts an entity within 8 steps, as a spell does. Safe zones count.
	blast: (self: Ctx, target: Id, force: number) -> (),
	level: (self: Ctx) -> number,
	xp: (self: Ctx) -> number,
	mana: (self: Ctx) -> number,
	knows: (self: Ctx, spell: number) -> boolean,
	--- The character's party, if it is in one. The members include itself.
	party: (self: Ctx) -> Party?,
	give_xp: (self: Ctx, amount: number) -> (),
	--- False, with no change, if the character has less.
	spend_mana: (self: Ctx, amount: number) -> boolean,
	--- False if the character knows the spell already.
	teach: (self: Ctx, spell: number) -> boolean,
	--- Whom this creature is chasing or fleeing.
	foe: (self: Ctx) -> Id?,
	--- A creature's first step on a way to within `near` steps of `goal`, round walls and bodies.
	path_to: (self: Ctx, goal: Tile, near: number?) -> Direction?,
	set_foe: (self: Ctx, foe: Id?) -> (),
	--- In `on.turn`, does what the creature would do with no script. Return what it returns.
	usual_turn: (self: Ctx) -> number?,
}

declare on: {
	--- A character has logged in.
	enter: (handler: (ctx: Ctx) -> ()) -> (),
	--- A character is about to log out. A crash can skip this.
	leave: (handler: (ctx: Ctx) -> ()) -> (),
	--- A player has sent a command of this `type`. Its other fields are as the client wrote them, so check them.
	command: (name: string, handler: (ctx: Ctx, command: any) -> ()) -> (),
	--- A creature has appeared or respawned.
	appear: (creature: number, handler: (ctx: Ctx) -> ()) -> (),
	--- A fixture has appeared or respawned.
	appear_fixture: (item: number, handler: (ctx: Ctx) -> ()) -> (),
	--- Has an actor of this name always exist. The function runs once, when it is made.
	actor: (name: string, handler: (ctx: Ctx) -> ()) -> (),
	--- A creature's turn, while a player is near. Return the seconds until its next, or nothing to rest.
	turn: (creature: number, handler: (ctx: Ctx) -> ...number?) -> (),
	--- An effect, a letter or a timer of this name has come.
	effect: (name: string, handler: (ctx: Ctx, data: any, from: Id) -> ()) -> (),
	--- An effect or a letter has come back to its sender.
	undelivered: (name: string, handler: (ctx: Ctx, data: any) -> ()) -> (),
	--- The `on.effect` of this name was undone, as "full", "conflict", "unavailable" or "failed". Say what becomes of it.
	undone: (name: string, handler: (ctx: Ctx, data: any, reason: string) -> ...Recovery?) -> (),
	--- A character has moved. This runs very often, so prefer a zone or a trigger.
	stepped: (handler: (ctx: Ctx) -> ()) -> (),
	--- A character has come into a zone of this name.
	zone_enter: (name: string, handler: (ctx: Ctx) -> ()) -> (),
	--- A character has left it.
	zone_leave: (name: string, handler: (ctx: Ctx) -> ()) -> (),
	--- A character has come onto a tile with this trigger.
	trigger: (number: number, handler: (ctx: Ctx) -> ()) -> (),
	--- Whether a character may go onto a tile that is no wall. Return nothing to leave it to the game. It can only read.
	can_enter: (handler: (ctx: Ctx, tile: Tile) -> ...boolean?) -> (),
	--- A character's teleport was forbidden, or found no room.
	teleport_failed: (handler: (ctx: Ctx, to: Tile) -> ()) -> (),
	--- A character's inventory may have changed.
	inventory_changed: (handler: (ctx: Ctx) -> ()) -> (),
	--- A client has connected, and knows nothing yet. Send it the quest log.
	refresh: (handler: (ctx: Ctx) -> ()) -> (),
	--- A character talks to such a creature. This replaces its usual conversation.
	talk: (creature: number, handler: (ctx: Ctx, creature: Entity) -> ()) -> (),
	--- The player has chosen an option with this `choice`. The menu closes, unless another is opened.
	choice: (name: string, handler: (ctx: Ctx, data: any, amount: number, text: string) -> ()) -> (),
	--- A character uses such an item. This replaces what it usually does, so nothing is used up.
	use: (item: number, handler: (ctx: Ctx, stack: Item) -> ()) -> (),
	--- A character has paid for this spell, and any target is in range. This replaces what it usually does.
	cast: (spell: number, handler: (ctx: Ctx, target: Entity?) -> ()) -> (),
	--- A character has spoken to those in view.
	say: (handler: (ctx: Ctx, text: string) -> ()) -> (),
	--- A character has killed such a creature, or a member of its party in view has.
	kill: (handler: (ctx: Ctx, creature: number) -> ()) -> (),
	--- A character has reached a higher level.
	level: (handler: (ctx: Ctx, level: number) -> ()) -> (),
	--- A character has died.
	death: (handler: (ctx: Ctx, by: Id) -> ()) -> (),
	--- Such a creature has been hit, and was not killed by that.
	hurt: (creature: number, handler: (ctx: Ctx, damage: number, by: Id) -> ()) -> (),
	--- Such a creature has died.
	slain: (creature: number, handler: (ctx: Ctx, by: Id) -> ()) -> (),
}

declare formula: {
	--- What a blow does to this entity. Usually `math.max(force - defence, 1)`. A formula can only read, and its result is rounded down.
	damage: (handler: (ctx: Ctx, force: number, defence: number) -> number) -> (),
	--- The force of this character's blow. Usually `roll + level - 1`.
	force: (handler: (ctx: Ctx, roll: number, level: number) -> number) -> (),
	--- A character's. Usually `90 + 10 * level`.
	max_hp: (handler: (ctx: Ctx, level: number) -> number) -> (),
	--- Usually `25 + 25 * level`.
	max_mana: (handler: (ctx: Ctx, level: number) -> number) -> (),
	--- The experience, in all, that a level takes. Usually `100 * (level - 1) ^ 3`.
	xp_for: (handler: (ctx: Ctx, level: number) -> number) -> (),
	--- What each sharer earns for a kill. Usually `math.ceil(worth / sharers)`.
	experience: (handler: (ctx: Ctx, worth: number, sharers: number) -> number) -> (),
	--- Gold for one item. Usually its `value`, and a third of that when the player sells. 0 is no deal.
	price: (handler: (ctx: Ctx, item: number, value: number, is_sale: boolean) -> number) -> (),
}

--- The number of an item's or a fixture's definition, by the name of its table or its `name`.
declare function item(name: string | number): number
--- The number of a creature's definition.
declare function creature(name: string | number): number
--- The number of a spell's definition.
declare function spell(name: string | number): number
--- A city, the centre of a named zone, or "start".
declare function place(name: string): Tile
--- A tile by its map, and the `x` and `y` that the map's editor shows.
declare function map_tile(map: string | number, x: number, y: number): Tile
--- Steps over open ground. It is huge between two planes.
declare function distance(from: Tile, to: Tile): number
declare function offset(tile: Tile, east: number, south: number): Tile
--- The next tile in that way.
declare function toward(tile: Tile, way: Way): Tile
--- The one of the eight ways that leads most nearly there.
declare function way_to(from: Tile, to: Tile): Way?
--- A place for items that any hook can name, such as a chest. It is filled to 100 stacks, or to `stacks`.
declare function container(name: string, stacks: number?): Container
--- Undoes the player's command. The client gets the word, such as "too_far".
declare function refuse(word: string): never
--- Brings an entity's state to this `state_version` from the one before, when a hook first reads it.
declare function migrate(version: number, migration: (state: any, public_state: any) -> ()): ()

--- For `tests/` only: a running world. Time passes only in its methods: about 0.15 s in each that acts.
export type World = {
	--- Makes a character and logs it in: at the start, or on the free tile nearest to `at`. `role` can be "staff".
	join: (self: World, name: string, at: Tile?, role: string?) -> Id,
	--- Logs a player out, and logs in a new character of the same account, at the start.
	join_instead: (self: World, player: Id, name: string) -> Id,
	log_out: (self: World, player: Id) -> (),
	log_in: (self: World, player: Id) -> (),
	--- Sends a command, as a client does. A refusal fails the test.
	command: (self: World, player: Id, command: any) -> (),
	--- Sends a command, and returns its refusal if it gets one.
	refusal: (self: World, player: Id, command: any) -> string?,
	--- Returns its refusal if it gets one.
	step: (self: World, player: Id, way: Way) -> string?,
	face: (self: World, player: Id, direction: Direction) -> (),
	--- As `ctx:now()`. A test begins at midnight UTC on 1 January 2030.
	now: (self: World) -> number,
	--- As the map has it, without live tiles.
	terrain: (self: World, tile: Tile) -> Terrain,
	--- Lets up to an hour pass, in which creatures move and timers run.
	advance: (self: World, seconds: number) -> (),
	--- Moves the clock on by any time at once. The world stops meanwhile, and the same players log in again.
	skip: (self: World, seconds: number) -> (),
	--- Kills the shard that has the tile, and has another take over.
	crash: (self: World, at: Tile) -> (),
	--- The events that a player has got since this was last asked. One about an entity has its id in `about`.
	events: (self: World, player: Id) -> { any },
	--- The last event of this `type` that a player has got.
	last: (self: World, player: Id, kind: string) -> any,
	--- A creature of this definition: the one nearest to `near`, or else to the start.
	find: (self: World, creature: number, near: Tile?) -> Id,
	--- All of them, nearest first.
	all: (self: World, creature: number, near: Tile?) -> { Id },
	actor: (self: World, name: string) -> Id?,
	--- Whether the entity is in the world.
	has: (self: World, id: Id) -> boolean,
	tile: (self: World, id: Id) -> Tile,
	inventory: (self: World, player: Id) -> { Item },
	count: (self: World, player: Id, item: number) -> number,
	--- What the player's client shows of the character.
	sheet: (self: World, player: Id) -> any,
	--- The game's public state of an entity.
	public: (self: World, id: Id) -> any,
	--- The game's private state of an entity.
	private: (self: World, id: Id) -> any,
	record: (self: World, name: string) -> any,
	--- Sets one field of the game's public state, such as "hp".
	set_public: (self: World, id: Id, key: string, value: any) -> (),
	--- If the items do not fit, the test fails.
	give: (self: World, player: Id, item: number, amount: number?) -> (),
	--- Puts an entity on the free tile nearest to `to`, as `ctx:force_teleport` does: also on water.
	teleport: (self: World, id: Id, to: Tile) -> (),
	--- Makes a creature on the free tile nearest to another entity.
	spawn: (self: World, creature: number, beside: Id) -> Id,
}
--- Adds a test. It passes unless it, or any script meanwhile, has an error.
declare function test(name: string, run: (world: World) -> ()): ()
--- Fails unless the two are the same. Tables are compared by what they hold.
declare function expect(found: any, wanted: any): ()
