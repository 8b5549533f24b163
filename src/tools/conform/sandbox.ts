import { cp, mkdir, mkdtemp, rm } from "node:fs/promises";
import { join } from "node:path";
import { Child, type Launch } from "./child.ts";
import type { Databases } from "./databases.ts";
import type { Lifetime } from "./lifetime.ts";
import { type Op, type Operations, PROTOCOL, type Request } from "./protocol.ts";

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

/** Owns the processes, files and databases of one case. */
export interface Workspace {
  /** An empty store, or a copy of `original`. */
  createStore(original?: StoreLocation): Promise<StoreLocation>;
  spawn<O extends Op>(op: O, fields: Operations[O], store: StoreLocation, options?: SpawnOptions): Child;
}

export interface SpawnOptions {
  /** The process will be killed or frozen. */
  doomed?: boolean;
  /** Multiplies the timeout, for processes that must share the machine with many others. */
  patience?: number;
}

// Only a process that is about to be struck gets the short lease, so a slow machine cannot make a healthy one lapse.
export const SHORT_LEASE_MS = 500;
const LONG_LEASE_MS = 600_000;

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

/** Runs `work` in a new sandbox. Nothing in it outlives the call, however that ends. */
export function withSandbox<T>(rig: Rig, work: (sandbox: Workspace) => Promise<T>): Promise<T> {
  return rig.track(inSandbox(rig, work));
}

async function inSandbox<T>(rig: Rig, work: (sandbox: Workspace) => Promise<T>): Promise<T> {
  const { launch, project, databases, settings, faults, signal, timeoutMs } = rig;
  signal.throwIfAborted();
  const folder = await mkdtemp(join(rig.scratch, "case-"));
  const children: Child[] = [];
  const stores: StoreLocation[] = [];
  let isClosed = false;
  const sandbox: Workspace = {
    async createStore(original) {
      const dir = join(folder, `store-${stores.length + 1}`);
      await (original ? cp(original.dir, dir, { recursive: true }) : mkdir(dir));
      const store = { dir, postgres: (await databases?.create(original?.postgres)) ?? null };
      stores.push(store);
      return store;
    },
    spawn(op, fields, store, { doomed = false, patience = 1 } = {}) {
      signal.throwIfAborted();
      if (isClosed) throw new Error("The case has ended.");
      const leaseMs = doomed ? SHORT_LEASE_MS : LONG_LEASE_MS;
      const request = { protocol: PROTOCOL, op, run: "run-1", store, project, settings, faults, leaseMs, ...fields };
      const env = quietEnvironment({ ...launch.env, TMPDIR: folder });
      const child = new Child({ ...launch, env, cwd: launch.cwd ?? folder }, request, timeoutMs * patience);
      children.push(child);
      return child;
    },
  };
  const killAll = () => Promise.all(children.map((child) => child.kill()));
  signal.addEventListener("abort", killAll);
  try {
    return await work(sandbox);
  } finally {
    isClosed = true;
    signal.removeEventListener("abort", killAll);
    await killAll();
    await rm(folder, { recursive: true, force: true });
    for (const { postgres } of stores) if (postgres) await databases?.drop(postgres);
  }
}
