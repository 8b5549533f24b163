// The vocabulary of docs/adapter-protocol.md. Every adapter process loads this file, so it imports nothing.

export const PROTOCOL = 1;

/** What sets a message apart from a log on an adapter's stdout. */
export const MESSAGE_PREFIX = "@rmc ";

/** The steps of the probe workflow, in order. `pay` waits for an answer. */
export const STEPS = ["quote", "pay", "notify"] as const;
export type AdapterStep = (typeof STEPS)[number];

/** The fields that each operation adds to a request. */
export interface Operations {
  describe: Record<never, never>;
  start: { invalid: string | null };
  resume: { answer: string; address: unknown };
  recover: { branch: string | null };
  fork: { answer: string; address: unknown; branch: string };
  inspect: Record<never, never>;
  resolve: { step: AdapterStep; fired: boolean; branch: string | null };
}

export type Op = keyof Operations;

/** What the harness asks of one adapter process. */
export type Request<O extends Op = Op> = Operations[O] & {
  protocol: number;
  op: O;
  run: string;
  store: { dir: string; postgres: string | null };
  project: string;
  settings: Record<string, string>;
  faults: string[];
  leaseMs: number;
};

/** A failure that the framework's own documentation announces. */
export interface Citation {
  probes: string[];
  case?: string;
  findings: string[];
  says: string;
  url: string;
}

/** What an adapter says about its framework. */
export interface Description {
  framework: string;
  versions: Record<string, string>;
  store: string;
  storage: "framework" | "adapter";
  settings?: Record<string, string[]>;
  faults?: string[];
  durability?: "sync" | "async" | "exit" | null;
  lease?: number | "adjustable" | null;
  namedForks?: boolean;
  unsupported?: Record<string, string>;
  documented?: Citation[];
  notes?: string[];
}

/** How an operation ended. */
export type Result =
  | { status: "parked"; address?: unknown }
  | { status: "done" }
  | { status: "refused"; message: string; code?: string | null }
  | { status: "in-doubt"; step: AdapterStep }
  | { status: "resolved" }
  | { status: "inspected"; amounts: unknown[] }
  | { status: "unsupported"; message: string }
  | { status: "error"; message: string; code?: string | null };

export type Described = Description & { status: "described"; protocol: number };

/** What an adapter sends. Each also carries an `id`, which the reply repeats. */
export type AdapterMessage =
  | { type: "point"; name: string }
  | { type: "effect"; step: AdapterStep; value?: string | null }
  | ({ type: "result" } & (Result | Described));
