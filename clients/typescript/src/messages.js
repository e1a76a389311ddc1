// The messages of proto/pampa/client.proto: their types, and their tables for the codec.

/** @import {Table} from "./codec.js" */

export const VERSION = 1;
export const Kind = { CHARACTER: 0, CREATURE: 1, ITEM: 2, FIXTURE: 3 };

/**
 * @typedef {{plane: number, x: number, y: number}} Tile
 * @typedef {{name: string, password: string}} Credentials
 * @typedef {{login: Credentials} | {resume: {token: string}} | {signed: {jwt: string}}} Account
 * @typedef {Account & {play?: string, create?: string}} Choose
 * @typedef {Account | {register: Credentials} | {choose: Choose}
 *   | {changePassword: Credentials & {newPassword: string}}} Login
 * @typedef {{step?: number, diagonal?: number, turn?: number, game?: Uint8Array}} Action
 * @typedef {Action & {number: number}} Command
 * @typedef {Login | {command: Command} | {hello: {version: number}} | {logout: {forget: boolean}}
 *   | {ping: {value: number}}} ClientMessage
 *
 * @typedef {{version: number, world: string, worldVersion: string, regionWidth: number,
 *   regionHeight: number, windowWidth: number, windowHeight: number, stepMs: number,
 *   maxPending: number}} Welcome
 * @typedef {{entity: number, name: string, token: string}} LoggedIn
 * @typedef {{names: string[], limit: number, token: string}} Characters
 * @typedef {{code: string, detail: string}} Failure
 * @typedef {{waiting: boolean, place: number}} Waiting
 * @typedef {{answered: number, tile?: Tile, heading: number,
 *   refused: {number: number, reason: string}[]}} Position
 * @typedef {{id: number, definition: number, amount: number, state: Uint8Array,
 *   expiresMs: number}} Item
 * @typedef {{state: Uint8Array, sheet: Uint8Array, inventory: Item[], stepMs: number,
 *   diagonals: boolean, hidden: boolean}} Details
 * @typedef {{plane: number, column: number, row: number, reset: boolean,
 *   instance: number}} ViewNotice
 * @typedef {{terrain: number, ground?: number, feature: number, graphic: number}} LiveTile
 * @typedef {{id: number, amount: number, solid: boolean, state: Uint8Array, stepMs: number,
 *   hidden: boolean, expiresMs: number}} Changed
 * @typedef {Changed & {kind: number, x: number, y: number, heading: number, name: string,
 *   definition: number, liveTile?: LiveTile}} Entity
 * @typedef {object} Update
 * @property {Entity[]} entered
 * @property {Changed[]} changed
 * @property {{entity: number, payload: Uint8Array}[]} events
 * @property {number[]} steps
 * @property {{id: number, x: number, y: number, heading: number}[]} moved
 * @property {number[]} exited
 */

/**
 * @typedef {{update?: Update, position?: Position, view?: ViewNotice, details?: Details,
 *   event?: Uint8Array, welcome?: Welcome, loggedIn?: LoggedIn, loginFailed?: Failure,
 *   loggedOut?: {}, closed?: Failure, waiting?: Waiting, pong?: {value: number},
 *   characters?: Characters, worldChanged?: string}} ServerMessage
 */

/** @type {Table} */
const CREDENTIALS = { 1: ["name", "string"], 2: ["password", "string"] };
/** @type {Table} */
const RESUME = { 1: ["token", "string"] };
/** @type {Table} */
const SIGNED = { 1: ["jwt", "string"] };
/** @type {Table} */
const PING = { 1: ["value", "uint"] };
/** @type {Table} */
const FAILURE = { 1: ["code", "string"], 2: ["detail", "string"] };

/** @type {Table} */
const COMMAND = {
  1: ["number", "uint"],
  2: ["step", "uint", "oneof"],
  3: ["turn", "uint", "oneof"],
  4: ["game", "bytes", "oneof"],
  5: ["diagonal", "uint", "oneof"],
};

/** @type {Table} */
const CHOOSE = {
  1: ["login", CREDENTIALS],
  2: ["resume", RESUME],
  3: ["signed", SIGNED],
  4: ["play", "string", "oneof"],
  5: ["create", "string", "oneof"],
};

/** @type {Table} */
export const CLIENT_MESSAGE = {
  1: ["command", COMMAND],
  2: ["hello", { 1: ["version", "uint"] }],
  3: ["register", CREDENTIALS],
  4: ["login", CREDENTIALS],
  5: ["resume", RESUME],
  6: ["logout", { 1: ["forget", "bool"] }],
  7: ["ping", PING],
  8: ["changePassword", { ...CREDENTIALS, 3: ["newPassword", "string"] }],
  9: ["signed", SIGNED],
  10: ["choose", CHOOSE],
};

/** @type {Table} */
const LIVE_TILE = {
  1: ["terrain", "uint"],
  2: ["ground", "uint", "optional"],
  3: ["feature", "uint"],
  4: ["graphic", "uint"],
};

/** @type {Table} */
const ENTITY = {
  1: ["id", "uint"],
  2: ["kind", "uint"],
  3: ["x", "int"],
  4: ["y", "int"],
  5: ["heading", "uint"],
  6: ["name", "string"],
  7: ["definition", "uint"],
  8: ["amount", "uint"],
  9: ["solid", "bool"],
  10: ["state", "bytes"],
  11: ["stepMs", "uint"],
  12: ["hidden", "bool"],
  13: ["liveTile", LIVE_TILE],
  14: ["expiresMs", "uint"],
};

/** @type {Table} */
const CHANGED = {
  1: ["id", "uint"],
  2: ["amount", "uint"],
  3: ["solid", "bool"],
  4: ["state", "bytes"],
  5: ["stepMs", "uint"],
  6: ["hidden", "bool"],
  7: ["expiresMs", "uint"],
};

/** @type {Table} */
const MOVED = { 1: ["id", "uint"], 2: ["x", "int"], 3: ["y", "int"], 4: ["heading", "uint"] };

/** @type {Table} */
const UPDATE = {
  1: ["entered", ENTITY, "repeated"],
  2: ["changed", CHANGED, "repeated"],
  3: ["events", { 1: ["entity", "uint"], 2: ["payload", "bytes"] }, "repeated"],
  4: ["steps", "uint", "repeated"],
  5: ["moved", MOVED, "repeated"],
  6: ["exited", "uint", "repeated"],
};

/** @type {Table} */
const POSITION = {
  1: ["answered", "uint"],
  2: ["tile", { 1: ["plane", "uint"], 2: ["x", "int"], 3: ["y", "int"] }],
  3: ["heading", "uint"],
  4: ["refused", { 1: ["number", "uint"], 2: ["reason", "string"] }, "repeated"],
};

/** @type {Table} */
const ITEM = {
  1: ["id", "uint"],
  2: ["definition", "uint"],
  3: ["amount", "uint"],
  4: ["state", "bytes"],
  5: ["expiresMs", "uint"],
};

/** @type {Table} */
const DETAILS = {
  1: ["state", "bytes"],
  2: ["sheet", "bytes"],
  3: ["inventory", ITEM, "repeated"],
  4: ["stepMs", "uint"],
  5: ["diagonals", "bool"],
  6: ["hidden", "bool"],
};

/** @type {Table} */
const VIEW = {
  1: ["plane", "uint"],
  2: ["column", "int"],
  3: ["row", "int"],
  4: ["reset", "bool"],
  5: ["instance", "uint"],
};

/** @type {Table} */
const CHARACTERS = {
  1: ["names", "string", "repeated"],
  2: ["limit", "uint"],
  3: ["token", "string"],
};

/** @type {Table} */
const WELCOME = {
  1: ["version", "uint"],
  2: ["world", "string"],
  3: ["worldVersion", "string"],
  4: ["regionWidth", "uint"],
  5: ["regionHeight", "uint"],
  6: ["windowWidth", "uint"],
  7: ["windowHeight", "uint"],
  8: ["stepMs", "uint"],
  9: ["maxPending", "uint"],
};

/** @type {Table} */
export const SERVER_MESSAGE = {
  1: ["update", UPDATE],
  2: ["position", POSITION],
  3: ["view", VIEW],
  4: ["details", DETAILS],
  5: ["event", "bytes", "oneof"],
  6: ["welcome", WELCOME],
  7: ["loggedIn", { 1: ["entity", "uint"], 2: ["name", "string"], 3: ["token", "string"] }],
  8: ["loginFailed", FAILURE],
  9: ["loggedOut", {}],
  10: ["closed", FAILURE],
  11: ["waiting", { 1: ["waiting", "bool"], 2: ["place", "uint"] }],
  12: ["pong", PING],
  13: ["characters", CHARACTERS],
  14: ["worldChanged", "string", "oneof"],
};
