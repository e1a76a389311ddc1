// Import this before the game's modules. They ask the browser for its language as they load.

Object.defineProperty(globalThis, "navigator", { value: { languages: ["en"] } });
