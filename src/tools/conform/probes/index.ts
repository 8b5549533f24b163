import { fork, resume, strayResume } from "./answers.ts";
import {
  crashAfterRecord,
  crashBeforeRecord,
  crashResendInput,
  crashSweep,
  crashWhileParked,
  recoveryRepeat,
} from "./crashes.ts";
import type { Probe } from "./probe.ts";
import { frozenWinner, lateJoiner, race } from "./races.ts";
import { invalidState } from "./state.ts";

/** Every probe, in the order of the report. Where two measure the same setting, the later one has the last word. */
export const PROBES: readonly Probe[] = [
  resume,
  crashAfterRecord,
  crashBeforeRecord,
  crashResendInput,
  crashWhileParked,
  crashSweep,
  fork,
  invalidState,
  strayResume,
  race,
  lateJoiner,
  frozenWinner,
  recoveryRepeat,
];
