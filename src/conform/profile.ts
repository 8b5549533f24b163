import type { ConformReport } from "./report.ts";

/** The `runtime` settings of a workflow file that probes can measure. */
export interface Runtime {
  durability?: "sync" | "async" | "exit";
  recovery?: "continue" | "replay" | "none";
  reenters?: boolean;
  claim?: "none" | "write-path" | "read-path";
  lease?: boolean;
  inDoubt?: "retry" | "hold";
}

/** What `--profile` writes, and `rmc verify --runtime` reads. */
export interface Profile {
  schema: 1;
  kind: "rmc-runtime-profile";
  framework: string;
  versions: Record<string, string>;
  runtime: Runtime;
}

export function toProfile({ framework, versions }: ConformReport, measured: Runtime): Profile {
  const runtime = { ...measured };
  // A takeover shows a lease only where there was a claim to take over.
  if (runtime.claim === undefined || runtime.claim === "none") delete runtime.lease;
  return { schema: 1, kind: "rmc-runtime-profile", framework, versions, runtime };
}
