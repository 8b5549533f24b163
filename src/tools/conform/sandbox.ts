import { cp, mkdir, mkdtemp, rm } from "node:fs/promises";
import { join } from "node:path";
import { Child, type Launch } from "./child.ts";
import type { Databases } from "./databases.ts";
import type { Lifetime } from "./lifetime.ts";
import type { Request } from "./protocol.ts";

/** What stays the same for a whole run of the harness. */
export interface Rig extends Lifetime {
  launch: Launch;
  project: string;
  databases: Databases | null;
  settings: Record<string, string>;
  faults: string[];
  timeoutMs: number;
}

export type StoreLocation = Request["store"];

const NO_TELEMETRY = {
  DO_NOT_TRACK: "1",
  OTEL_SDK_DISABLED: "true",
  LANGSMITH_TRACING: "false",
  LANGSMITH_TRACING_V2: "false",
  LANGCHAIN_TRACING: "",
  LANGCHAIN_TRACING_V2: "false",
  MASTRA_TELEMETRY_DISABLED: "1",
  CREWAI_DISABLE_TELEMETRY: "true",
  CREWAI_DISABLE_TRACKING: "true",
  CREWAI_TRACING_ENABLED: "false",
  CREWAI_TESTING: "true",
  CREWAI_DISABLE_VERSION_CHECK: "true",
  OPENAI_AGENTS_DISABLE_TRACING: "1",
  ANONYMIZED_TELEMETRY: "false",
  LOGFIRE_SEND_TO_LOGFIRE: "false",
  SCARF_ANALYTICS: "false",
};

/** The environment of every program that the harness starts. */
export function quietEnvironment(extra: NodeJS.ProcessEnv = {}): NodeJS.ProcessEnv {
  return { ...process.env, ...extra, ...NO_TELEMETRY };
}

/** Owns the processes, files and databases of one case. */
export class Sandbox {
  readonly rig: Rig;
  readonly #folder: string;
  readonly #children: Child[] = [];
  readonly #stores: StoreLocation[] = [];
  #closed = false;

  private constructor(rig: Rig, folder: string) {
    this.rig = rig;
    this.#folder = folder;
  }

  /** Runs `work` in a new sandbox. Nothing in it outlives the call, however that ends. */
  static use<T>(rig: Rig, work: (sandbox: Sandbox) => Promise<T>): Promise<T> {
    return rig.track(Sandbox.#use(rig, work));
  }

  static async #use<T>(rig: Rig, work: (sandbox: Sandbox) => Promise<T>): Promise<T> {
    rig.signal.throwIfAborted();
    const sandbox = new Sandbox(rig, await mkdtemp(join(rig.scratch, "case-")));
    const killAll = () => Promise.all(sandbox.#children.map((child) => child.kill()));
    rig.signal.addEventListener("abort", killAll);
    try {
      return await work(sandbox);
    } finally {
      sandbox.#closed = true;
      rig.signal.removeEventListener("abort", killAll);
      await killAll();
      await rm(sandbox.#folder, { recursive: true, force: true });
      for (const { postgres } of sandbox.#stores) if (postgres) await rig.databases?.drop(postgres);
    }
  }

  /** An empty store, or a copy of `original`. */
  async createStore(original?: StoreLocation): Promise<StoreLocation> {
    const dir = join(this.#folder, `store-${this.#stores.length + 1}`);
    await (original ? cp(original.dir, dir, { recursive: true }) : mkdir(dir));
    const store = { dir, postgres: (await this.rig.databases?.create(original?.postgres)) ?? null };
    this.#stores.push(store);
    return store;
  }

  /** `patience` multiplies the timeout, for processes that must share the machine with many others. */
  spawn(request: Request, patience = 1): Child {
    const { launch, signal, timeoutMs } = this.rig;
    signal.throwIfAborted();
    if (this.#closed) throw new Error("The case has ended.");
    const env = quietEnvironment({ ...launch.env, TMPDIR: this.#folder });
    const child = new Child({ ...launch, env, cwd: launch.cwd ?? this.#folder }, request, timeoutMs * patience);
    this.#children.push(child);
    return child;
  }
}
