// What `rmc conform --json` prints. docs/conform.md describes each field.
import type { AdapterStep, Op } from "./protocol.ts";

/** From the gravest to the mildest. A probe takes the gravest verdict among its cases. */
export const VERDICTS = ["error", "violates", "documented", "window", "conforms", "unsupported"] as const;
export type ProbeVerdict = (typeof VERDICTS)[number];

/** One firing of an effect, and the process that fired it. */
export interface Firing {
  step: AdapterStep;
  value: string | null;
  process: number;
}

/** One thing that a process did, or that the harness did to it. */
export interface Event {
  process: number;
  op: Op;
  kind: "request" | "point" | "effect" | "result" | "killed" | "held" | "frozen" | "released";
  detail: string;
}

export type FindingCode =
  | `${"repeated" | "missing" | "reentered"}:${AdapterStep}`
  | "wrong-answer"
  | "unapproved"
  | "asked-again"
  | "consumed-twice"
  | "stuck"
  | "invalid-stored"
  | "unreadable"
  | "diverged";

/** One way in which a case broke the contract. `window` marks a repeat that no store could have prevented. */
export interface Breakage {
  code: FindingCode;
  message: string;
  window?: true;
}

export interface ProbeJudgement {
  verdict: ProbeVerdict;
  summary: string;
  /** The fault of the contract model that behaves this way. */
  fault?: string;
  documented?: { says: string; url: string };
  stderr?: string;
}

export interface CaseReport extends ProbeJudgement {
  id: string;
  findings: Breakage[];
  timeline: Event[];
  ledger: Firing[];
}

export interface ProbeReport extends ProbeJudgement {
  id: string;
  property: string;
  /** Whether the verdict depends on storage that the adapter owns. */
  adapterStorage: boolean;
  /** Runs this probe alone. */
  command: string;
  cases: CaseReport[];
}

export interface ConformReport {
  schema: 1;
  kind: "conformance";
  framework: string;
  versions: Record<string, string>;
  store: string;
  settings: Record<string, string>;
  faults: string[];
  racers: number;
  command: string;
  notes: string[];
  probes: ProbeReport[];
}

/** The first of the cases or probes that have the gravest verdict. */
export function gravest<T extends { verdict: ProbeVerdict }>(judged: readonly T[]): T {
  return judged.reduce((worst, next) =>
    VERDICTS.indexOf(next.verdict) < VERDICTS.indexOf(worst.verdict) ? next : worst,
  );
}
