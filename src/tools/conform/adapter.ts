// `rmc/adapter`: the adapter's side of docs/adapter-protocol.md.
import { nearest } from "../../base/errors.ts";
import { checkOptions, refuseStray } from "../../base/options.ts";
import { HarnessChannel } from "./channel.ts";
import {
  type AdapterStep,
  type Described,
  type Description,
  type Op,
  PROTOCOL,
  type Request,
  type Result,
} from "./protocol.ts";

const OPS: readonly Op[] = ["describe", "start", "resume", "recover", "fork", "inspect", "resolve"];
const DESCRIBES: readonly (keyof Description)[] = [
  "framework",
  "versions",
  "store",
  "storage",
  "settings",
  "faults",
  "durability",
  "lease",
  "namedForks",
  "unsupported",
  "documented",
  "notes",
];

/** How an operation talks to the harness, which may kill or hold the process at any of these calls. */
export interface Harness {
  /** Passes a named place. */
  point(name: string): Promise<void>;
  /** Fires a step's outside effect. */
  effect(step: AdapterStep, value?: string): Promise<void>;
  /** Leaves clean-up, such as closing the store, until the result has been taken. The last one deferred runs first. */
  defer(cleanUp: () => unknown): void;
}

/** One function for each operation. One that is left out is `unsupported`, and one that throws is an `error`. */
export type Adapter = {
  /** Gives a result instead where the request cannot be served, such as for a store that the framework lacks. */
  describe(request: Request<"describe">): Description | Result | Promise<Description | Result>;
} & {
  [O in Exclude<Op, "describe">]?: (request: Request<O>, harness: Harness) => Result | Promise<Result>;
};

/** Reads the request, performs it, and ends the process. */
export async function serve(adapter: Adapter, ...stray: never[]): Promise<never> {
  refuseStray(stray, { owner: "serve" });
  const channel = new HarnessChannel();
  const request = channel.readRequest();
  const deferred: (() => unknown)[] = [];
  const harness: Harness = {
    point(name, ...more: never[]) {
      refuseStray(more, { owner: "harness.point" });
      return channel.send({ type: "point", name });
    },
    effect(step, value, ...more: never[]) {
      refuseStray(more, { owner: "harness.effect" });
      return channel.send({ type: "effect", step, value });
    },
    defer(cleanUp, ...more: never[]) {
      refuseStray(more, { owner: "harness.defer" });
      deferred.unshift(cleanUp);
    },
  };
  const result = await perform(adapter, request, harness).catch((error: unknown): Result => {
    console.error(error);
    if (!(error instanceof Error)) return { status: "error", message: String(error) };
    const isMissing = "code" in error && error.code === "not-installed";
    return { status: "error", message: error.message, code: isMissing ? "not-installed" : null };
  });
  await channel.send({ type: "result", ...result });
  for (const cleanUp of deferred) await cleanUp();
  process.exit(0);
}

async function perform(adapter: Adapter, request: Request, harness: Harness): Promise<Result | Described> {
  if (request.op === "describe") {
    refuseMisspelt(adapter);
    const answer = await adapter.describe(request as Request<"describe">);
    if (!("status" in answer)) checkOptions({ ...answer }, { owner: "an adapter's description", known: DESCRIBES });
    return { status: "described", protocol: PROTOCOL, ...answer } as Described;
  }
  const operation = adapter[request.op];
  if (!operation) return { status: "unsupported", message: `The adapter has no "${request.op}" operation.` };
  return operation.call(adapter, request as never, harness);
}

/** An adapter may have members of its own. But a misspelt operation would make its probes `unsupported`, and pass. */
function refuseMisspelt(adapter: Adapter): void {
  const missing = OPS.filter((op) => adapter[op] === undefined);
  const slips = Object.entries(adapter).filter(
    ([name, member]) => typeof member === "function" && !OPS.includes(name as Op) && nearest(name, missing),
  );
  checkOptions(Object.fromEntries(slips), { owner: "an adapter", known: OPS });
}
