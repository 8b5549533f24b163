// How a run's record is written as text.
//
//   format 1   {"token":3,"owner":null,…}
//   format 2   v2 finished 1767000000000 {"token":3,"owner":null,…}
//
// The header has the format, a label that lets SQL pick rows without parsing them, and when it got that label. It also
// keeps out a process that knows only format 1, and would miss safeguards: it cannot parse such a record, and it writes
// no row that it has not parsed. So a fleet can be upgraded one process at a time, and a store one run at a time.
import { type Intent, isSettled, NEW_RUN, type RunRecord } from "./core/run.ts";
import { unsupported } from "./errors.ts";

export type Label = "unsettled" | "waiting" | "finished" | "unknown" | "pruned";

export interface Decoded {
  /** If `isSpilled`, its open intents are missing. */
  readonly run: RunRecord;
  /** Whether its open intents are kept as entries. */
  readonly isSpilled: boolean;
  /** When it got its label, by the store's clock. Format 1 does not say. */
  readonly since: number | null;
}

/** More open intents than this are kept as entries, so that closing one does not write all the others again. */
const MOST_INLINE = 8;

const HEADER = /^v2 \w+ (\d+) /;

export const prefixOf = (label: Label): string => `v2 ${label} `;

export function rowLabelOf(run: RunRecord): Label {
  if (!isSettled(run)) return "unsettled";
  return run.isPruned ? "pruned" : (run.standing ?? "unknown");
}

export const spills = (run: RunRecord): boolean => run.open.length > MOST_INLINE;

export function encodeRecord(run: RunRecord, since: number): string {
  return `${prefixOf(rowLabelOf(run))}${Math.round(since)} ${JSON.stringify(spills(run) ? { ...run, open: null } : run)}`;
}

export function decodeRecord(id: string, record: string): Decoded {
  if (record.startsWith("{")) {
    return { run: { ...NEW_RUN, ...JSON.parse(record) }, isSpilled: false, since: null };
  }
  const header = HEADER.exec(record);
  if (!header) throw unsupported(`Run ${JSON.stringify(id)} was written by a later rmc. Upgrade this one.`);
  const run = JSON.parse(record.slice(header[0].length)) as Omit<RunRecord, "open"> & { open: Intent[] | null };
  return { run: { ...NEW_RUN, ...run, open: run.open ?? [] }, isSpilled: run.open === null, since: +header[1] };
}
