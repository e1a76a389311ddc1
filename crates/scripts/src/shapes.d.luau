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
