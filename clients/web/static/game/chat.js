/** @import {Client} from "../pampa/client.js" */
/** @import {Command} from "../pampa/messages.js" */
/** @import {GameEvent} from "./rules.js" */

import { parseLine } from "./commands.js";
import { byId, element } from "./dom.js";
import { stackName } from "./labels.js";
import { read, send } from "./rules.js";
import { explain, nameOf, t } from "./text.js";

const KEPT_LINES = 200;
const LONGEST_LINE = 300;
const REPEAT_MS = 3000;
const GAINS = ["picked_up", "received", "killed"];

/** The log of speech and notices, and the line to type in. */
export class Chat {
  #client;
  #log = byId("log");
  /** @type {string | undefined} */
  #lastWhisperer;
  #lastProblem = { text: "", at: 0 };

  /** @param {Client} client */
  constructor(client) {
    this.#client = client;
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
      this.#log.replaceChildren();
      this.#lastWhisperer = undefined;
      greeted = false;
    });

    const line = byId("line", HTMLInputElement);
    line.maxLength = LONGEST_LINE;
    byId("speak").addEventListener("submit", (event) => {
      event.preventDefault();
      if (line.value.trim() && !this.#submit(line.value)) return;
      line.value = "";
      line.blur();
    });
  }

  /**
   * @param {"speech" | "whisper" | "announcement" | "note" | "gain" | "problem"} kind
   * @param {string} text
   * @param {string} [speaker]
   */
  add(kind, text, speaker) {
    const log = this.#log;
    const following = log.scrollHeight - log.scrollTop - log.clientHeight < 40;
    const line = element("li", element("bdi", text));
    if (speaker) line.prepend(element("b", element("bdi", speaker), ": "));
    line.className = kind;
    log.append(line);
    if (log.children.length > KEPT_LINES) log.firstElementChild?.remove();
    if (following) log.scrollTop = log.scrollHeight;
  }

  /** @type {(line: string) => boolean} Whether the line has been dealt with. */
  #submit(line) {
    const client = this.#client;
    const order = parseLine(line, {
      plane: client.pose?.plane ?? 0,
      lastWhisperer: this.#lastWhisperer,
    });
    if (order?.type === "help") {
      this.add("note", t("help"));
      if (read(client.details?.sheet).staff) this.add("note", t("staffHelp"));
      return true;
    }
    if (order && send(client, order)) return true;
    this.add("problem", t(order ? "notSent" : "badCommand"));
    return false;
  }

  /** @type {(id: number, event: GameEvent) => void} */
  #overhear(id, { type, text = "", level }) {
    const { player, view, world } = this.#client;
    const entity = view.entities.get(id);
    const name = entity
      ? entity.name || nameOf(world?.definitions.creatures[entity.definition]?.name)
      : player?.name;
    if (type === "said") this.add("speech", text, name);
    if (type === "levelled" && !entity) this.add("announcement", t("event.levelled", { level }));
  }

  /** @param {GameEvent} event */
  #tell(event) {
    const { type = "", name, text = "", definition = 0 } = event;
    if (type === "whisper") {
      this.#lastWhisperer = name;
      this.add("whisper", text, t("from", { name }));
    } else if (type === "whispered") {
      this.add("whisper", text, t("to", { name }));
    } else if (type === "announcement") {
      this.add("announcement", text, name);
    } else {
      const item = stackName(
        this.#client.world?.definitions.objects[definition]?.name,
        event.amount,
      );
      const code = type === "muted" && !event.minutes ? "unmuted" : type;
      const sentence = explain("event", code, {
        ...event,
        item,
        name: type === "killed" ? nameOf(name) : name,
      });
      if (sentence) this.add(GAINS.includes(type) ? "gain" : "note", sentence);
    }
  }

  /** @type {(command: Command, refusal: string) => void} */
  #refused({ game }, refusal) {
    if (refusal === "too_soon" || (!game && refusal !== "unavailable")) return;
    const [text, now] = [explain("refusal", refusal) ?? refusal, performance.now()];
    if (text === this.#lastProblem.text && now - this.#lastProblem.at < REPEAT_MS) return;
    this.#lastProblem = { text, at: now };
    this.add("problem", text);
  }
}
