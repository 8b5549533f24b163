// What a new process would have of its own: its global variables, its environment, its id and its listeners.
import childProcess from "node:child_process";
import fs from "node:fs";
import os from "node:os";
import { basename } from "node:path";
import { currentSandbox, type Sandbox } from "../sandbox.ts";
import { refusing, type StandIn, standInsFor } from "../stand-ins.ts";

type Descriptors = Map<PropertyKey, PropertyDescriptor | undefined>;

/** The globals when no life's are among them. They are read again whenever the stand-ins go up. */
let plain: Descriptors | undefined;

const REAL_PID = process.pid;
/** No real process has an id this high, so a signal that is sent to one goes nowhere. */
const LEAST_PID = 2 ** 23;

/** Keeps what one life does to `globalThis`, as in `globalThis.db ??= connect()`, from every other. */
export class Globals {
  private readonly sandbox: Sandbox;
  private readonly pid: number;
  private readonly own: Descriptors = new Map();
  private realEnv: NodeJS.ProcessEnv | undefined;

  /** `id` is a `CallingLife`'s. Code builds ids and the names of lock holders from `process.pid`. */
  constructor(sandbox: Sandbox, id: string) {
    const [copy, life] = id.split(".").map(Number);
    this.sandbox = sandbox;
    this.pid = LEAST_PID + 1000 * copy + life;
  }

  enter(): void {
    const { sandbox } = this;
    plain ??= new Map(Reflect.ownKeys(globalThis).map((key) => [key, descriptorOf(key)]));
    for (const [key, descriptor] of this.own) define(key, descriptor);
    this.realEnv = process.env;
    Object.defineProperty(process, "pid", { get: () => (currentSandbox() === sandbox ? this.pid : REAL_PID) });
    Object.defineProperty(process, "env", {
      get: () => (currentSandbox() === sandbox ? sandbox.env : this.realEnv),
      set: (env) => {
        if (currentSandbox() === sandbox) sandbox.env = env;
        else this.realEnv = env;
      },
    });
  }

  leave(): void {
    const { own, realEnv } = this;
    if (realEnv === undefined) return;
    this.realEnv = undefined;
    Object.defineProperty(process, "env", { value: realEnv, writable: true });
    Object.defineProperty(process, "pid", { value: REAL_PID, writable: true });
    own.clear();
    for (const key of Reflect.ownKeys(globalThis)) {
      const was = plain?.get(key);
      // Node turns some of its own getters into values at their first use.
      if (was && (was.get || Object.is(was.value, Reflect.get(globalThis, key)))) continue;
      const is = descriptorOf(key);
      if (!is?.configurable) continue;
      own.set(key, is);
      define(key, was);
    }
  }
}

function descriptorOf(key: PropertyKey): PropertyDescriptor | undefined {
  return Object.getOwnPropertyDescriptor(globalThis, key);
}

function define(key: PropertyKey, descriptor: PropertyDescriptor | undefined): void {
  if (descriptor) Object.defineProperty(globalThis, key, descriptor);
  else Reflect.deleteProperty(globalThis, key);
}

interface Wasm {
  Module: new (bytes: unknown) => object;
  Instance: new (module: unknown, imports: unknown) => object;
}
const wasm = Reflect.get(globalThis, "WebAssembly") as Wasm;

const PRISMA_ENGINE = /^(lib)?query[_-]engine-/;

export function forLoadedCode(): StandIn[] {
  plain = undefined;
  const ifLoaded = (holder: object, keys: string, answer: (args: unknown[], real: () => unknown) => unknown) =>
    standInsFor(holder, keys, (sandbox, args, real) => (sandbox.env ? answer(args, real) : real()));
  const addon = refusing("network", "loaded a native addon");
  return [
    // Prisma loads its engine without `require`. If it finds none, it throws an error that the code could catch.
    ...standInsFor(process, "dlopen", (sandbox, args, real, self) =>
      sandbox.env ? addon(sandbox, args, real, self) : real(),
    ),
    ...standInsFor(fs, "existsSync", (sandbox, args, real, self) =>
      PRISMA_ENGINE.test(basename(String(args[0]))) ? addon(sandbox, args, real, self) : real(),
    ),
    // Such a file holds real keys.
    ...ifLoaded(fs, "readFileSync", ([path, options], real) =>
      /^\.env\b|\.env$/.test(basename(String(path))) ? (options ? "" : Buffer.alloc(0)) : real(),
    ),
    ...ifLoaded(process, "loadEnvFile", () => {}),
    // A trace must replay on another machine.
    ...ifLoaded(os, "hostname", () => "rmc"),
    // A listener would keep its life in memory, and take the user's Ctrl-C.
    ...ifLoaded(process, "on addListener prependListener", () => process),
    // Stripe's SDK has asked this for its user agent.
    ...ifLoaded(childProcess, "exec", ([command, callback], real) =>
      command === "uname -a" ? process.nextTick(callback as () => void, null, "rmc", "") : real(),
    ),
    // V8 would compile on another thread.
    ...ifLoaded(wasm, "compile", async ([bytes]) => new wasm.Module(bytes)),
    ...ifLoaded(wasm, "instantiate", async ([source, imports]) => {
      if (source instanceof wasm.Module) return new wasm.Instance(source, imports);
      const module = new wasm.Module(source);
      return { module, instance: new wasm.Instance(module, imports) };
    }),
  ];
}
