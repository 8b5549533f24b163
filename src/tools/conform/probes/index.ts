import { fork, resume, strayResume } from "./answers.ts";
import * as crashes from "./crashes.ts";
import type { Probe } from "./probe.ts";
import { frozenWinner, lateJoiner, race } from "./races.ts";
import { invalidState } from "./state.ts";

/** Every probe, in the order of the report. Where two measure the same setting, the later one has the last word. */
export const PROBES: readonly Probe[] = [
  resume,
  crashes.afterRecord,
  crashes.beforeRecord,
  crashes.resendInput,
  crashes.whileParked,
  crashes.sweep,
  fork,
  invalidState,
  strayResume,
  race,
  lateJoiner,
  frozenWinner,
  crashes.recoveryRepeat,
];
