// Made from the game's Rust types. Do not edit it.

export type Asks = "amount" | "text";

/**
 * What a player can ask of the game's core.
 */
export type Command = { "type": "attack" }
  | { "type": "pick_up", item?: EntityId, }
  | { "type": "drop", item: EntityId, amount?: number, }
  | { "type": "give", item: EntityId, amount?: number, }
  | { "type": "use", item: EntityId, }
  | { "type": "door", open?: boolean, }
  | { "type": "say", text: string, }
  | { "type": "whisper", name: string, text: string, }
  | { "type": "join", channel: string, }
  | { "type": "leave", channel: string, }
  | { "type": "chat", channel: string, text: string, }
  | { "type": "friends", add?: string, remove?: string, }
  | { "type": "mail", name: string, text: string, item?: EntityId, amount?: number, }
  | { "type": "mailbox" }
  | { "type": "collect", item: EntityId, }
  | { "type": "bank" }
  | { "type": "deposit", item: EntityId, amount?: number, }
  | { "type": "withdraw", item: EntityId, amount?: number, }
  | { "type": "refresh" }
  | { "type": "talk", target?: EntityId, }
  | { "type": "choose", menu: number, option: number, amount?: number, text?: string, }
  | { "type": "close_menu" }
  | { "type": "trade", target: EntityId, }
  | { "type": "offer", item: EntityId, amount?: number, }
  | { "type": "accept", revision: number, }
  | { "type": "cancel_trade" }
  | { "type": "invite", name: string, }
  | { "type": "join_party", name?: string, }
  | { "type": "leave_party" }
  | { "type": "party_chat", text: string, }
  | { "type": "cast", spell: number, target?: EntityId, }
  | { "type": "hotbar", slot: number, item?: number, spell?: number, }
  | { "type": "teleport", to: Destination, }
  | { "type": "kick", name: string, reason?: string, }
  | { "type": "mute", name: string, minutes: number, }
  | { "type": "ban", name: string, minutes: number, reason?: string, }
  | { "type": "announce", text: string, }
  | { "type": "hide", on: boolean, }
  | { "type": "pace", step_ms: number, }
  | { "type": "instance", to: Destination, }
  | { "type": "wall", x: number, y: number, on: boolean, };

/**
 * Where staff teleport to.
 */
export type Destination = { map: string, x: number, y: number, } | Tile | string;

/**
 * A character, creature, fixture or item. An id never passes to another entity.
 */
export type EntityId = number;

/**
 * What clients are told of.
 */
export type Event = { "type": "said", text: string, }
  | { "type": "swung", target?: EntityId, }
  | { "type": "hurt", by: EntityId, damage: number, }
  | { "type": "healed", amount: number, }
  | { "type": "died", by: EntityId, }
  | { "type": "levelled", level: number, }
  | { "type": "picked_up", definition: number, amount: number, }
  | { "type": "dropped", definition: number, amount: number, }
  | { "type": "used", definition: number, amount: number, }
  | { "type": "gave", to: EntityId, name: string, definition: number, amount: number, }
  | { "type": "received", name: string, definition: number, amount: number, }
  | { "type": "killed", name: string, xp: number, }
  | { "type": "revived" }
  | { "type": "whisper", name: string, text: string, }
  | { "type": "whispered", name: string, text: string, }
  | { "type": "absent", name: string, }
  | { "type": "unreachable", name: string, }
  | { "type": "channels", channels: Array<string>, }
  | { "type": "chat", channel: string, name: string, text: string, }
  | { "type": "friends", friends: Array<Friend>, }
  | { "type": "mailed", name: string, }
  | { "type": "mail" } & Mail
  | { "type": "mailbox", letters: Array<Mail>, items: Array<Stack>, }
  | { "type": "bank", items: Array<Item>, }
  | { "type": "notice", text: Text, }
  | { "type": "spoke", text: Text, }
  | { "type": "quests", quests: Array<Quest>, }
  | { "type": "script_error", text: string, }
  | { "type": "menu" } & Menu
  | { "type": "menu_closed" }
  | { "type": "bought", definition: number, amount: number, price: number, }
  | { "type": "sold", definition: number, amount: number, price: number, }
  | { "type": "trade_asked", from: EntityId, name: string, }
  | { "type": "trade", name: string, revision: number, mine: Array<Stack>, theirs: Array<Stack>, accepted: boolean, they_accepted: boolean, }
  | { "type": "trade_ended", result: TradeResult, }
  | { "type": "invite_sent", name: string, }
  | { "type": "invited", name: string, }
  | { "type": "party", members: Array<Member>, }
  | { "type": "party_full" }
  | { "type": "party_chat", name: string, text: string, }
  | { "type": "learned", spell: number, }
  | { "type": "cast", spell: number, target?: EntityId, }
  | { "type": "muted", minutes: number, }
  | { "type": "done", name: string, }
  | { "type": "teleport_failed" }
  | { "type": "announcement", name: string, text: string, };

export type Friend = { name: string, online: boolean, };

export type Goal = { text: Text, have: number, need: number, };

/**
 * A stack of one kind of thing.
 */
export type Item = { id: EntityId,
/**
 * The number of its object definition.
 */
definition: number, amount: number,
/**
 * The game's own data about it, as JSON, or empty.
 */
state: string, };

/**
 * A letter from the player `name`, and what came with it.
 */
export type Mail = { name: string, text: string, definition?: number, amount?: number,
/**
 * It is the player's own letter, which `name` could not take.
 */
returned?: boolean, };

export type Member = { id: EntityId, name: string, };

/**
 * All that a client needs to draw it.
 */
export type Menu = { id: number, title?: Text,
/**
 * The speaker's definition.
 */
creature?: number, text?: Text, options: Array<MenuOption>, };

export type MenuOption = { label?: Text,
/**
 * An object to draw and name.
 */
definition?: number,
/**
 * How many there are, and so the most that may be chosen.
 */
amount?: number,
/**
 * Gold for one.
 */
price?: number, asks?: Asks, disabled?: boolean, };

/**
 * What everyone in view knows of an entity.
 */
export type Public = { hp?: number,
/**
 * 0 for what cannot be attacked.
 */
max_hp?: number, weapon?: number, armour?: number, shield?: number, helmet?: number, script?: unknown, };

/**
 * An entry of the quest log.
 */
export type Quest = { id: string, title: Text, text: Text, done: boolean, goals: Array<Goal>, };

/**
 * What only a character's own player sees.
 */
export type Sheet = { level: number, xp: number, next_level_xp: number, staff: boolean, mana: number, max_mana: number, spells: Array<number>, hotbar: Array<Shortcut | null>, };

/**
 * What a slot of the hotbar holds, by definition.
 */
export type Shortcut = { "item": number } | { "spell": number };

/**
 * An item in a list.
 */
export type Stack = { id: EntityId, definition: number, amount: number,
/**
 * Only in a trade. Elsewhere it could make the list too long for one event.
 */
data?: unknown, };

/**
 * A client shows its own language, else `en`, else any.
 */
export type Text = string | { [key in string]: string };

/**
 * A place in the world. `x` grows east and `y` south from the plane's top left corner.
 */
export type Tile = { plane: number, x: number, y: number, };

export type TradeResult = "done" | "cancelled" | "failed";
