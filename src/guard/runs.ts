// Where each run stands, for an operator or a sweeper.
import { unknownChoice } from "../base/errors.ts";
import { effectStatus } from "./core/effects.ts";
import { isHeld, isOwed } from "./core/run.ts";
import { badUsage } from "./errors.ts";
import { type Listed, pagesOfRuns, unsettledRuns } from "./listing.ts";
import { checkName, type TimeSpan } from "./options.ts";
import { prefixOf, rowLabelOf } from "./record.ts";
import type { Store } from "./store.ts";
import { ageOf, checkCall, checkFlag, checkStore } from "./usage.ts";
import { load } from "./versions.ts";

export const RUN_STATUSES = [
  "running",
  "recoverable",
  "in-doubt",
  "stopped",
  "waiting",
  "finished",
  "unknown",
  "pruned",
] as const;

/**
 * "running": its owner's lease lasts. "recoverable": a call died or failed, and recovery can finish it. "in-doubt": an
 * operator must settle an effect first. "stopped": its caller cancelled it, or it reached its limit on steps.
 * "waiting": for an answer, or at a breakpoint. "finished": it has nothing left to run. "unknown": it is waiting or
 * finished, and its record does not say which. "pruned": only its id is kept.
 */
export type RunStatus = (typeof RUN_STATUSES)[number];

export interface RunSummary {
  /** The run, which under LangGraph is the thread. */
  run: string;
  status: RunStatus;
  /** The claim that holds the run, or that died holding it. `onEvent` is told the same id. */
  owner: string | null;
  /** The answers that the unfinished call has claimed, by question. Recovery goes on with these. */
  answers: Record<string, unknown>;
  /** When the unfinished call began, or else when the last one ended, in ISO 8601. Null if the record does not say. */
  since: string | null;
  /** The milliseconds from `since`, by the store's clock. */
  age: number | null;
}

export interface RunFilter {
  /** Only those that need recovery: recoverable, in doubt, or stopped with an approval or an effect's step unfinished. */
  stuck?: boolean;
  /** Only those with this status. Pruned runs are listed only when asked for. */
  status?: RunStatus;
  /** Only this run. */
  run?: string;
  /** Only those of at least this age. One whose age is not known counts as old. */
  olderThan?: TimeSpan;
  /** At most this many. */
  limit?: number;
}

const STUCK: readonly RunStatus[] = ["recoverable", "in-doubt"];
const UNSETTLED: readonly RunStatus[] = ["running", "stopped", ...STUCK];

/** The runs with an unfinished call, oldest first, and then the others in the order of their ids. */
export async function listRuns(store: Store, filter: RunFilter = {}, ...stray: never[]): Promise<RunSummary[]> {
  checkStore(store, "listRuns");
  checkFilter(filter, stray);
  const { stuck, status, run, limit = Number.POSITIVE_INFINITY } = filter;
  const leastAge = ageOf(filter.olderThan ?? 0);
  const statuses = RUN_STATUSES.filter(
    (each) =>
      (status === undefined ? each !== "pruned" || run !== undefined : each === status) &&
      (stuck === undefined || each === "stopped" || STUCK.includes(each) === stuck),
  );
  const found = new Map<string, RunSummary>();
  for await (const page of candidates(store, statuses, run)) {
    for (const listed of page) {
      const summary = summaryOf(listed);
      const isStuck = summary.status === "stopped" ? isOwed(listed.run) : STUCK.includes(summary.status);
      if (stuck !== undefined && isStuck !== stuck) continue;
      if (statuses.includes(summary.status) && (summary.age ?? leastAge) >= leastAge) found.set(summary.run, summary);
      if (found.size >= limit) return [...found.values()];
    }
  }
  return [...found.values()];
}

function checkFilter(filter: RunFilter, stray: unknown[]): void {
  const known = ["stuck", "status", "run", "olderThan", "limit"];
  checkCall("listRuns", filter, stray, known, { thread: "run", thread_id: "run", id: "run" });
  const { stuck, status, run, limit } = filter;
  checkFlag(stuck, "stuck");
  if (run !== undefined) checkName(run, "run");
  if (status !== undefined && !RUN_STATUSES.includes(status)) {
    const synonyms = { stuck: "recoverable", failed: "recoverable", parked: "waiting", done: "finished" };
    throw badUsage(unknownChoice("status", String(status), RUN_STATUSES, { synonyms }).message);
  }
  if (limit !== undefined && !(Number.isInteger(limit) && limit > 0)) {
    throw badUsage("limit must be a whole number above 0.");
  }
}

/** Reads no more of the store than can have one of the statuses. */
async function* candidates(store: Store, statuses: readonly RunStatus[], id?: string): AsyncGenerator<Listed[]> {
  if (id !== undefined) {
    const stored = await load(store, id);
    if (stored.revision !== null) yield [{ ...stored, id }];
    return;
  }
  if (statuses.some((status) => UNSETTLED.includes(status))) {
    yield (await unsettledRuns(store)).sort((a, b) => (a.since ?? 0) - (b.since ?? 0) || (a.id < b.id ? -1 : 1));
  }
  if (statuses.every((status) => UNSETTLED.includes(status))) return;
  const [only] = statuses;
  const hasLabel = statuses.length === 1 && (only === "waiting" || only === "finished" || only === "pruned");
  yield* pagesOfRuns(store, hasLabel ? prefixOf(only) : "");
}

function summaryOf(listed: Listed): RunSummary {
  const { id, run, now, since } = listed;
  const answers = Object.entries(run.call?.answers ?? {}).map(([question, { value }]) => [question, decode(value)]);
  return {
    run: id,
    status: runStatusOf(listed),
    owner: run.owner,
    answers: Object.fromEntries(answers),
    since: since === null ? null : new Date(since).toISOString(),
    age: since === null ? null : Math.max(now - since, 0),
  };
}

function runStatusOf({ run, now }: Listed): RunStatus {
  const label = rowLabelOf(run);
  if (label !== "unsettled") return label;
  if (isHeld(run, now)) return "running";
  if (run.isPruned) return "pruned";
  if (run.open.some((intent) => effectStatus(run, intent, now) === "in-doubt")) return "in-doubt";
  return run.call?.isStopped ? "stopped" : "recoverable";
}

/** `createGuard` stores an answer as JSON, and LangGraph as `type:base64`. One that is not JSON is given as stored. */
function decode(answer: string): unknown {
  try {
    return JSON.parse(answer.startsWith("json:") ? Buffer.from(answer.slice(5), "base64").toString() : answer);
  } catch {
    return answer;
  }
}
