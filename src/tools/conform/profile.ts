import type { WorkflowRuntime } from "../../../models/workflow/workflow.ts";
import type { OutputKind } from "../../host/output-file.ts";
import type { ConformReport } from "./report.ts";

const KIND = "rmc-runtime-profile";
export const PROFILE_FILE: OutputKind = { name: "a profile", mark: ["kind", KIND] };

/** The `runtime` settings of a workflow file that probes can measure. */
export type MeasuredRuntime = {
  -readonly [Name in "durability" | "recovery" | "reenters" | "claim" | "lease" | "inDoubt"]?: WorkflowRuntime[Name];
};

/** What `--profile` writes, and `rmc verify --runtime` reads. */
export interface Profile {
  schema: 1;
  kind: typeof KIND;
  framework: string;
  versions: Record<string, string>;
  store: string;
  /** The adapter's settings, under which `runtime` was measured. */
  settings: Record<string, string>;
  runtime: MeasuredRuntime;
  /** The violations that `runtime` does not account for, if there are any. */
  unexplained?: { probe: string; summary: string }[];
}

export function toProfile(report: ConformReport, measured: MeasuredRuntime): Profile {
  const { framework, versions, store, settings, probes } = report;
  const runtime = { ...measured };
  // A takeover shows a lease only where there was a claim to take over.
  if (runtime.claim === undefined || runtime.claim === "none") delete runtime.lease;
  const unexplained = probes
    .filter(({ id, verdict }) => verdict === "violates" && !accountsFor(runtime, id))
    .map(({ id, summary }) => ({ probe: id, summary }));
  const profile = { schema: 1, kind: KIND, framework, versions, store, settings, runtime } as const;
  return unexplained.length > 0 ? { ...profile, unexplained } : profile;
}

/** Whether a workflow with these settings can fail as the probe did. */
function accountsFor(
  { claim = "read-path", recovery = "continue", durability = "sync" }: MeasuredRuntime,
  probe: string,
): boolean {
  if (["race", "late-joiner", "frozen-winner"].includes(probe)) return claim !== "read-path";
  return /^crash-(after|before|sweep)/.test(probe) && (recovery !== "continue" || durability !== "sync");
}
