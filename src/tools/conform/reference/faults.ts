import { existsSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { STEPS } from "../protocol.ts";
import type { StoredBranch } from "./store.ts";

/** The faults of the contract model. */
export const REFERENCE_FAULTS = [
  "replay-on-crash",
  "prefix-replay",
  "nondeterministic-recovery",
  "fork-ignored",
  "invalid-persist",
  "double-consume",
  "regate-on-recovery",
  "state-rebuild",
  "redeliver-effect",
  "concurrent-consume",
  "concurrent-consume-deduped",
  "volatile-interrupt",
  "no-recovery",
] as const;

export type Fault = (typeof REFERENCE_FAULTS)[number];

/** Moves a crashed branch back, as the faults of recovery do. Without them it goes on from where it was. */
export function rewind(branch: StoredBranch, has: (fault: Fault) => boolean): void {
  if (has("replay-on-crash")) Object.assign(branch, { next: 0, effects: {} });
  if (has("prefix-replay")) Object.assign(branch, { next: 0, effects: { pay: branch.effects.pay } });
  if (has("state-rebuild")) branch.next = 0;
  if (!(has("nondeterministic-recovery") || has("regate-on-recovery")) || isFirstRecovery()) return;
  if (has("nondeterministic-recovery") && branch.next > 0) delete branch.effects[STEPS[--branch.next]];
  if (has("regate-on-recovery") && branch.answer !== null) Object.assign(branch, { next: 1, answer: null });
}

/**
 * Two faults decide by something outside the store. A coin would be caught only now and then, so they use a mark in
 * the temporary folder, which the harness makes anew for each case.
 */
function isFirstRecovery(): boolean {
  const mark = join(tmpdir(), "has-recovered");
  if (existsSync(mark)) return false;
  writeFileSync(mark, "");
  return true;
}
