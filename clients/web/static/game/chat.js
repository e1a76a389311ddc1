/** @import {Client} from "../pampa/client.js" */
/** @import {Command} from "../pampa/messages.js" */
/** @import {Line, LineKind} from "./notices.js" */
/** @import {GameEvent, Order} from "./rules.js" */

import { parseLine } from "./commands.js";
import { byId } from "./dom.js";
import { playerNamed } from "./nearby.js";
import { lineElement, linesOf, refusalText } from "./notices.js";
import { read, send, sheetOf } from "./rules.js";
import { nameOf, t, textOf } from "./text.js";

const KEPT_LINES = 200;
const LONGEST_LINE = 300;
const REPEAT_MS = 3000;
/** The latest line also shows over the game, while a panel covers the log. */
const TOAST_MS = 5000;

/**
 * What typed commands need of the other screens.
 * @typedef {object} Screens
 * @property {{parcel(): {item: number, amount?: number} | undefined}} inventory
 * @property {{open(kind: "bank" | "mailbox"): boolean}} bank
 * @property {{changeCharacter(): void}} login
 */

/** The log of speech and notices, and the line to type in. */
export class Chat {
  #client;
  #screens;
  #log = byId("log");
  /** @type {string | undefined} */
  #lastWhisperer;
  #lastProblem = { text: "", at: 0 };

  /**
   * @param {Client} client
   * @param {Screens} screens
   */
  constructor(client, screens) {
    this.#client = client;
    this.#screens = screens;
    client.on("event", (payload) => this.#tell(read(payload)));
    client.on("answer", (command, refusal) => refusal && this.#refused(command, refusal));
    client.view.on("event", (id, payload) => this.#overhear(id, read(payload)));

    let greeted = false;
    client.on("login", ({ name }) => {
      this.add("note", greeted ? t("resumed") : t("welcome", { name }));
      greeted = true;
    });
    client.on("status", (status) => {
      if (status !== "out") return;
      // The next player at this browser must not read the last one's whispers.
      for (const id of ["log", "toast"]) byId(id).replaceChildren();
      this.#lastWhisperer = undefined;
      greeted = false;
    });

    // The bag above grows with what it shows, which would push the latest lines out of sight.
    new ResizeObserver(() => this.#log.scrollTo(0, this.#log.scrollHeight)).observe(this.#log);

    const line = byId("line", HTMLInputElement);
    line.maxLength = LONGEST_LINE;
    byId("speak").addEventListener("submit", (event) => {
      event.preventDefault();
      if (line.value.trim() && !this.#submit(line.value)) return;
      line.value = "";
      line.blur();
    });
  }

  /** @type {(kind: LineKind, text: string, speaker?: string) => void} */
  add(kind, text, speaker) {
    this.#append({ kind, text, speaker });
  }

  /** @param {Line} line */
  #append(line) {
    const log = this.#log;
    const following = log.scrollHeight - log.scrollTop - log.clientHeight < 40;
    log.append(lineElement(line));
    byId("toast").replaceChildren(lineElement(line));
    byId("toast").animate({ opacity: [1, 1, 1, 1, 0] }, TOAST_MS);
    if (log.children.length > KEPT_LINES) log.firstElementChild?.remove();
    if (following) log.scrollTop = log.scrollHeight;
  }

  /** @type {(line: string) => boolean} Whether the line has been dealt with. */
  #submit(line) {
    const client = this.#client;
    const order = parseLine(line, {
      plane: client.pose?.plane ?? 0,
      lastWhisperer: this.#lastWhisperer,
      hidden: client.details?.hidden,
    });
    const problem = order ? this.#carryOut(order) : "badCommand";
    if (problem) this.add("problem", t(problem));
    return !problem;
  }

  /** @type {(order: Order) => "notSent" | "noParcel" | "notInView" | undefined} */
  #carryOut(order) {
    const [client, { inventory, bank, login }] = [this.#client, this.#screens];
    switch (order.type) {
      case "help":
        this.add("note", t("help"));
        if (sheetOf(client).staff) this.add("note", t("staffHelp"));
        return undefined;
      case "characters":
        login.changeCharacter();
        return undefined;
      case "bank":
      case "mailbox":
        return bank.open(order.type) ? undefined : "notSent";
      case "parcel": {
        const parcel = inventory.parcel();
        return parcel ? this.#carryOut({ ...order, type: "mail", ...parcel }) : "noParcel";
      }
      case "trade_with": {
        const target = playerNamed(client, `${order.name}`)?.id;
        return target ? this.#carryOut({ type: "trade", target }) : "notInView";
      }
      default:
        return send(client, order) ? undefined : "notSent";
    }
  }

  /** @type {(id: number, event: GameEvent) => void} */
  #overhear(id, { type, text, level }) {
    const { player, view, world } = this.#client;
    const entity = view.entities.get(id);
    const name = entity
      ? entity.name || nameOf(world?.definitions.creatures[entity.definition])
      : player?.name;
    if (type === "said" || type === "spoke") this.add("speech", textOf(text), name);
    if (type === "levelled" && !entity) this.add("announcement", t("event.levelled", { level }));
  }

  /** @param {GameEvent} event */
  #tell(event) {
    if (event.type === "whisper") this.#lastWhisperer = event.name;
    for (const line of linesOf(event, this.#client.world?.definitions)) {
      this.#append(line);
    }
  }

  /** @type {(command: Command, refusal: string) => void} */
  #refused({ game }, refusal) {
    if (!game && refusal !== "unavailable") return;
    const [text, now] = [refusalText(read(game).type, refusal), performance.now()];
    const { text: last, at } = this.#lastProblem;
    if (!text || (text === last && now - at < REPEAT_MS)) return;
    this.#lastProblem = { text, at: now };
    this.add("problem", text);
  }
}
