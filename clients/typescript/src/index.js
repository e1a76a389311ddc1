// What the package exports.

export { Atlas } from "./atlas.js";
export { Client } from "./client.js";
export * from "./diagonals.js";
export * from "./geometry.js";
export { JsonGame } from "./json-game.js";
export { Kind } from "./messages.js";
export { Motion } from "./motion.js";
export { Feature, Ground, Level, Terrain } from "./region.js";
export { firstMove } from "./route.js";
export { StepTimer } from "./step-timer.js";
export { View } from "./view.js";
export { World } from "./world.js";

/**
 * @typedef {import("./client.js").Status} Status
 * @typedef {import("./messages.js").Action} Action
 * @typedef {import("./messages.js").Details} Details
 * @typedef {import("./messages.js").Entity} Entity
 * @typedef {import("./messages.js").Failure} Failure
 * @typedef {import("./messages.js").Item} Item
 * @typedef {import("./messages.js").Login} Login
 * @typedef {import("./messages.js").Tile} Tile
 * @typedef {import("./prediction.js").Pose} Pose
 */
