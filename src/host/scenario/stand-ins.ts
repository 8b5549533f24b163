// Stand-ins for the clock, for chance, for the console and for the ways out of the process. Each acts only for code in
// a sandbox, and passes any other caller to the real function. They are in place only while such code may run.
import childProcess from "node:child_process";
import crypto from "node:crypto";
import dgram from "node:dgram";
import dns from "node:dns";
import fs from "node:fs";
import http from "node:http";
import http2 from "node:http2";
import { syncBuiltinESMExports } from "node:module";
import net from "node:net";
import { PassThrough } from "node:stream";
import { setImmediate, setTimeout } from "node:timers";
import { runInThisContext } from "node:vm";
import threads from "node:worker_threads";
import { EPOCH } from "../../base/units.ts";
import { currentSandbox, type Hazard, type Sandbox, sandboxOf, trackOwners } from "./sandbox.ts";
import { siteHere } from "./sites.ts";

type Fn = (...args: unknown[]) => unknown;
/** `real` calls the real function with the same arguments. */
type Answer = (sandbox: Sandbox, args: unknown[], real: () => unknown, self: unknown) => unknown;
export type StandIn = readonly [holder: object, key: string, handler: ProxyHandler<Fn>];

/** Jest gives a module copies of these. */
const outer: typeof globalThis = runInThisContext("globalThis");

function answering(answer: Answer): ProxyHandler<Fn> {
  return {
    apply(real, self, args) {
      const sandbox = currentSandbox();
      const call = (): unknown => Reflect.apply(real, self, args);
      return sandbox ? answer(sandbox, args, call, self) : call();
    },
  };
}

export const standInsFor = (holder: object, keys: string, answer: Answer): StandIn[] =>
  keys.split(" ").map((key) => [holder, key, answering(answer)]);

const dateIn = (sandbox: Sandbox): number => EPOCH + sandbox.now() + sandbox.drift;
const DATE: ProxyHandler<Fn> = {
  ...answering((sandbox) => String(new Date(dateIn(sandbox)))),
  construct(real, args, type) {
    const sandbox = args.length === 0 ? currentSandbox() : undefined;
    return Reflect.construct(real, sandbox ? [dateIn(sandbox)] : args, type);
  },
};

function clockAndDice(): StandIn[] {
  const timer = Object.hasOwn(performance, "now") ? performance : Object.getPrototypeOf(performance);
  const hrtime: Answer = (sandbox, [since = [0, 0]]) => {
    const [seconds, nanoseconds] = since as number[];
    const milliseconds = sandbox.now() - 1000 * seconds - nanoseconds / 1e6;
    return [Math.floor(milliseconds / 1000), (milliseconds % 1000) * 1e6];
  };
  return [
    ...standInsFor(Math, "random", (sandbox) => sandbox.draw() / 2 ** 32),
    ...standInsFor(Date, "now", dateIn),
    ...standInsFor(timer, "now", (sandbox) => sandbox.now()),
    ...standInsFor(process.hrtime, "bigint", (sandbox) => BigInt(sandbox.now()) * 1_000_000n),
    ...standInsFor(process, "hrtime", hrtime),
    ...standInsFor(process, "uptime", (sandbox) => sandbox.now() / 1000),
    // Both names change together, so that `date.constructor === Date` stays true.
    [Date.prototype, "constructor", DATE],
    [globalThis, "Date", DATE],
  ];
}

function fill<T extends ArrayBufferView | ArrayBuffer>(sandbox: Sandbox, target: T, offset = 0, size?: number): T {
  const view = ArrayBuffer.isView(target) ? target : new Uint8Array(target);
  const unit = (view as Partial<Uint8Array>).BYTES_PER_ELEMENT ?? 1;
  const bytes = new Uint8Array(
    view.buffer,
    view.byteOffset + offset * unit,
    size === undefined ? view.byteLength - offset * unit : size * unit,
  );
  for (let at = 0; at < bytes.length; at++) bytes[at] = sandbox.draw();
  sandbox.drift += sandbox.driftPerDraw;
  return target;
}

/** A version 4 UUID from a sandbox's own chance. */
export function uuidIn(sandbox: Sandbox): string {
  const hex = Array.from({ length: 4 }, () => sandbox.draw().toString(16).padStart(8, "0")).join("");
  const uuid = `${hex.slice(0, 8)}-${hex.slice(8, 12)}-4${hex.slice(13, 16)}-8${hex.slice(17, 20)}-${hex.slice(20)}`;
  sandbox.tenant.onId?.(uuid);
  return uuid;
}

function cryptography(): StandIn[] {
  /** The last argument may be a callback. */
  const drawing = (draw: (sandbox: Sandbox, ...args: never[]) => unknown): Answer => {
    return (sandbox, args) => {
      const callback = typeof args.at(-1) === "function" ? (args.pop() as Fn) : undefined;
      const value = draw(sandbox, ...(args as never[]));
      return callback ? process.nextTick(callback, null, value) : value;
    };
  };
  const between = (sandbox: Sandbox, ...bounds: number[]): number => {
    const [least, end] = [0, ...bounds].slice(-2);
    return least + Math.floor(((sandbox.draw() + sandbox.draw() / 2 ** 32) / 2 ** 32) * (end - least));
  };
  const web = Object.getPrototypeOf(crypto.webcrypto);
  return [
    ...[crypto, web].flatMap((holder) => standInsFor(holder, "randomUUID", uuidIn)),
    ...standInsFor(web, "getRandomValues", drawing(fill)),
    ...standInsFor(crypto, "randomFill randomFillSync", drawing(fill)),
    ...standInsFor(
      crypto,
      "randomBytes",
      drawing((sandbox, size: number) => fill(sandbox, Buffer.alloc(size))),
    ),
    ...standInsFor(crypto, "randomInt", drawing(between)),
  ];
}

export function refusing(kind: Hazard["kind"], what: string): Answer {
  return (sandbox) => {
    sandbox.tenant.onHazard({ kind, what, site: siteHere() });
    throw new Error(`A scenario's code ${what}, which rmc does not allow.`);
  };
}

const DNS = [dns, dns.promises]
  .flatMap((api) => [api, api.Resolver.prototype])
  .map((holder) => {
    const keys = Object.getOwnPropertyNames(holder).filter((key) => /^(lookup|resolve|reverse)/.test(key));
    return [holder, keys.join(" ")] as const;
  });

/** Node does not export the class, so this makes a session over a stream in memory. */
function http2Prototype(): object {
  const session = http2.connect("http://127.0.0.1", { createConnection: () => new PassThrough() });
  session.on("error", () => {}).destroy();
  return Object.getPrototypeOf(session);
}
const HTTP2_SESSION = http2Prototype();

const WORKER: ProxyHandler<Fn> = {
  construct(real, args, type) {
    const sandbox = currentSandbox();
    if (sandbox) refusing("uncontrolled", "started a thread")(sandbox, args, real, undefined);
    return Reflect.construct(real, args, type);
  },
};

function waysOut(): StandIn[] {
  const streams: NodeJS.WritableStream[] = [outer.process.stdout, outer.process.stderr];
  const silent: Answer = (sandbox, args, real) => {
    // Outside the sandbox, so that a slow reader of the logs does not seem to wake the code.
    if (sandbox.showsLogs) sandbox.outside(real);
    else args.findLast((arg): arg is Fn => typeof arg === "function")?.();
    return true;
  };
  const write = refusing("network", "wrote to a socket");
  const request = refusing("network", "made an HTTP request");
  return [
    ...standInsFor(globalThis, "fetch", refusing("network", "called fetch")),
    ...standInsFor(net.Socket.prototype, "connect", refusing("network", "opened a socket")),
    ...standInsFor(net.Socket.prototype, "write end", (sandbox, args, real, self) => {
      if (streams.includes(self as never)) return silent(sandbox, args, real, self);
      // An interceptor's socket is connected to nothing.
      return Reflect.get(self as object, "_handle") === null ? real() : write(sandbox, args, real, self);
    }),
    ...standInsFor(net.Server.prototype, "listen", refusing("network", "started a server")),
    ...standInsFor(dgram.Socket.prototype, "bind connect send", refusing("network", "used a UDP socket")),
    ...DNS.flatMap(([holder, keys]) => standInsFor(holder, keys, refusing("network", "looked up a host"))),
    // These queue a request, which would be sent later from outside the sandbox.
    ...standInsFor(http.Agent.prototype, "addRequest", request),
    ...standInsFor(HTTP2_SESSION, "request", request),
    ...standInsFor(Reflect.get(outer, Symbol.for("undici.globalDispatcher.1")) ?? {}, "dispatch", request),
    [threads, "Worker", WORKER],
    ...standInsFor(childProcess.ChildProcess.prototype, "spawn", refusing("uncontrolled", "started a program")),
    ...standInsFor(childProcess, "spawnSync execSync execFileSync", refusing("uncontrolled", "started a program")),
    ...standInsFor(process, "exit", refusing("uncontrolled", "called process.exit")),
    // A logger such as pino writes to the descriptor itself.
    ...standInsFor(fs, "write writeSync", (sandbox, [descriptor, text, ...rest], real) => {
      if (descriptor !== 1 && descriptor !== 2) return real();
      if (sandbox.showsLogs) sandbox.outside(() => streams[descriptor - 1].write(text as string));
      const [length, callback] = [Buffer.byteLength(text as string), rest.at(-1)];
      return typeof callback === "function" ? process.nextTick(callback, null, length, text) : length;
    }),
    ...streams.flatMap((stream) => standInsFor(stream, "write", silent)),
    ...standInsFor(
      console,
      "log info warn error debug trace dir table",
      (sandbox, _, real) => void (sandbox.showsLogs && sandbox.outside(real)),
    ),
    // Node would cancel the timer whenever it collected the signal.
    ...standInsFor(AbortSignal, "timeout", (sandbox, _, real) => sandbox.retained[sandbox.retained.push(real()) - 1]),
    [outer.process, "emit", EMIT],
  ];
}

/** What nothing catches in a sandbox ends that sandbox's life, and not the process. */
const EMIT: ProxyHandler<Fn> = {
  apply(real, self, args) {
    const [event, first, second] = args;
    if (event === "rejectionHandled" && sandboxOf(first)) return true;
    const owner =
      event === "unhandledRejection" ? sandboxOf(second) : event === "uncaughtException" && currentSandbox();
    if (!owner) return Reflect.apply(real, self, args);
    owner.tenant.onUncaught(first);
    return true;
  },
};

const proxies = new WeakMap<Fn, Fn>();

/** Puts stand-ins in place, and gives what takes them away. One that somebody has replaced meanwhile is left alone. */
function put(standIns: readonly StandIn[]): () => void {
  const undo = standIns.map(([holder, key, handler]) => {
    const real = Reflect.get(holder, key) as Fn | undefined;
    if (real === undefined) return () => {};
    // One function may serve two holders in two ways, as `write` does. But a service may keep a clock among its fields.
    const isKept = handler === DATE || key === "now" || key === "random";
    const proxy = (isKept && proxies.get(real)) || new Proxy(real, handler);
    if (isKept) proxies.set(real, proxy);
    const isOwn = Object.hasOwn(holder, key);
    Reflect.set(holder, key, proxy);
    return () =>
      Reflect.get(holder, key) === proxy &&
      (isOwn ? Reflect.set(holder, key, real) : Reflect.deleteProperty(holder, key));
  });
  return () => {
    for (const restore of undo.reverse()) restore();
  };
}

let holders = 0;
let takeAway = (): void => {};
/** Code that waits for something outside may wake at any time, and must find the network shut even then. */
let mayStray = false;
const tracker = trackOwners(() => void (holders === 0 && setImmediate(raise())));
/** Tracking slows every promise in the process, so it ends this long after the last sandbox has run. */
const idle = setTimeout(() => holders === 0 && !mayStray && tracker.disable(), 2000).unref();

export function expectStrays(): void {
  mayStray = true;
}

/** Puts every stand-in in place, until each caller has called the result. `more` go on top, and come off at once. */
export function raise(...more: (() => StandIn[])[]): () => void {
  if (holders++ === 0) {
    tracker.enable();
    takeAway = put([...clockAndDice(), ...cryptography(), ...waysOut()]);
  }
  const takeMoreAway = put(more.flatMap((standIns) => standIns()));
  syncBuiltinESMExports();
  return () => {
    takeMoreAway();
    if (--holders === 0) takeAway();
    syncBuiltinESMExports();
    idle.refresh();
  };
}

/** For a condition, which is synchronous and called often. */
export function withClockAndDice<T>(code: () => T): T {
  if (holders > 0) return code();
  const restore = put(clockAndDice());
  try {
    return code();
  } finally {
    restore();
  }
}
