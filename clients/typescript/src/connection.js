/** @import {Characters, ClientMessage, Failure, Login, ServerMessage} from "./messages.js" */

import { decode, Frames, frame } from "./codec.js";
import { Emitter } from "./emitter.js";
import { CLIENT_MESSAGE, SERVER_MESSAGE, VERSION } from "./messages.js";

const PING_MS = 2000;
/** Counted in pings and not in time, as a browser stops the timers of a hidden tab. */
const SILENT_PINGS = 4;
const FIRST_RETRY_MS = 100;
const LONGEST_RETRY_MS = 4000;
/** A login that lasts this long counts as a success, and the next retry is prompt again. */
const STABLE_MS = 5000;
/** The failures after which the same token is worth another try. */
const PASSING = new Set([
  ...["lost", "restarting", "full", "too_many_connections"],
  ...["unavailable", "slow", "timeout", "throttled"],
]);
const LOST = { code: "lost", detail: "The server cannot be reached." };

/**
 * @typedef {object} ConnectionEvents
 * @property {[failure: Failure]} lost It is trying again by itself.
 * @property {[failure: Failure | undefined]} ended It has given up, logged out, or got its list.
 * @property {[characters: Characters]} characters Follows `ended`.
 */

/**
 * One login, over as many WebSockets as it takes. Once it has a token it resumes by itself.
 * @extends {Emitter<ConnectionEvents>}
 */
export class Connection extends Emitter {
  roundTripMs = 0;
  bytesReceived = 0;
  #open;
  #receive;
  /** @type {WebSocket | undefined} */
  #socket;
  /** @type {Login | undefined} */
  #login;
  #failures = 0;
  #silence = 0;
  #loggedInAt = Number.POSITIVE_INFINITY;
  #pinger = 0;
  #retry = 0;

  /**
   * @param {() => WebSocket} open
   * @param {(message: ServerMessage) => void} receive may throw, to have the view sent afresh
   */
  constructor(open, receive) {
    super();
    this.#open = open;
    this.#receive = receive;
  }

  /** @param {Login} login */
  start(login) {
    this.#login = login;
    this.#failures = 0;
    this.#connect();
  }

  /** @param {ClientMessage} message dropped if there is no open socket */
  send(message) {
    const socket = this.#socket;
    if (socket && socket.readyState === socket.OPEN) socket.send(frame(CLIENT_MESSAGE, message));
  }

  /**
   * Logs out, or stops trying to log in.
   * @param {boolean} [forget] whether to revoke the token
   */
  stop(forget = true) {
    this.#login = undefined;
    if (Number.isFinite(this.#loggedInAt)) this.send({ logout: { forget } });
    else this.#end(undefined);
  }

  #connect() {
    this.#close();
    const [socket, frames] = [this.#open(), new Frames()];
    this.#socket = socket;
    socket.binaryType = "arraybuffer";
    socket.onopen = () => {
      this.send({ hello: { version: VERSION } });
      if (this.#login) this.send(this.#login);
    };
    socket.onclose = () => this.#fail(LOST);
    // Node 20 reports no close for a socket that never opened.
    socket.onerror = () => this.#fail(LOST);
    socket.onmessage = ({ data }) => {
      this.#silence = 0;
      this.bytesReceived += data.byteLength;
      try {
        for (const bytes of frames.push(new Uint8Array(data))) {
          if (this.#socket === socket) this.#handle(decode(SERVER_MESSAGE, bytes));
        }
      } catch (error) {
        console.error(error);
        this.#fail(LOST);
      }
    };
    this.#pinger = setInterval(() => {
      if (++this.#silence > SILENT_PINGS) this.#fail(LOST);
      else this.send({ ping: { value: Math.round(performance.now()) } });
    }, PING_MS);
  }

  /** @param {ServerMessage} message */
  #handle(message) {
    if (message.pong) this.roundTripMs = Math.round(performance.now()) - message.pong.value;
    if (message.loggedIn) {
      // By name, as the account may have played another character before the next try.
      const { token, name } = message.loggedIn;
      this.#login = { choose: { resume: { token }, play: name } };
      this.#loggedInAt = performance.now();
    }
    const failure = message.loginFailed ?? message.closed;
    if (failure) this.#fail(failure);
    else if (message.loggedOut) this.#end(undefined);
    else if (message.characters) this.#listed(message.characters);
    else this.#receive(message);
  }

  /**
   * The socket is not kept, as a player may take longer to choose than the gateway waits.
   * @param {Characters} characters
   */
  #listed(characters) {
    this.#end(undefined);
    this.emit("characters", characters);
  }

  /** @param {Failure} failure */
  #fail(failure) {
    if (!this.#login || !isRepeatable(this.#login) || !PASSING.has(failure.code)) {
      this.#end(this.#login && failure);
      return;
    }
    if (performance.now() - this.#loggedInAt > STABLE_MS) this.#failures = 0;
    this.#close();
    // At random, so that the players of a lost gateway do not all come back at once.
    const longest = Math.min(LONGEST_RETRY_MS, FIRST_RETRY_MS * 2 ** this.#failures++);
    this.#retry = setTimeout(() => this.#connect(), longest * (0.5 + Math.random() / 2));
    this.emit("lost", failure);
  }

  /** @param {Failure | undefined} failure */
  #end(failure) {
    this.#close();
    this.#login = undefined;
    this.emit("ended", failure);
  }

  #close() {
    clearInterval(this.#pinger);
    clearTimeout(this.#retry);
    if (this.#socket) {
      const deaf = { onopen: null, onclose: null, onerror: null, onmessage: null };
      Object.assign(this.#socket, deaf).close();
    }
    this.#socket = undefined;
    this.#silence = 0;
    this.#loggedInAt = Number.POSITIVE_INFINITY;
  }
}

/**
 * A password is never sent twice. Nor is a new character's name: it may have been made unanswered.
 * @param {Login} login
 */
function isRepeatable(login) {
  if (!("choose" in login)) return "resume" in login;
  return "resume" in login.choose && login.choose.create === undefined;
}
