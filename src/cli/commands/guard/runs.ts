// rmc guard runs, and rmc guard prune.

import type { Command } from "commander";
import { counted, grouped, printable } from "../../../base/text.ts";
import { formatDuration } from "../../../base/units.ts";
import { pruneRuns } from "../../../guard/prune.ts";
import { listRuns, RUN_STATUSES, type RunFilter, type RunSummary } from "../../../guard/runs.ts";
import type { Store } from "../../../guard/store.ts";
import { ageOf } from "../../../guard/usage.ts";
import { countOf } from "../../options.ts";
import { print, printJson } from "../../terminal.ts";
import { addStoreOptions, commandOn, type StoreFlags, withStore } from "./store.ts";
import { printStatuses } from "./table.ts";

type RunsFlags = StoreFlags & Pick<RunFilter, "stuck" | "status" | "run"> & { olderThan?: string; limit?: string };
type PruneFlags = StoreFlags & { olderThan: string; dryRun?: boolean };

const SHOWN_BY_DEFAULT = 100;
const LONGEST_ANSWER = 40;

export function defineRunCommands(guard: Command): void {
  addStoreOptions(guard.command("runs"))
    .description("List runs, with the status, owner, claimed answer and age of each.")
    .option("--stuck", "only those that need recovery: recoverable, in doubt, or stopped with work owed")
    .addOption(
      guard.createOption("--status <status>", "only those with this status").choices(RUN_STATUSES).conflicts("stuck"),
    )
    .option("--run <id>", "only this run or thread")
    .option("--older-than <age>", "only those of at least this age, such as 10m")
    .option("--limit <count>", `at most this many (default: ${SHOWN_BY_DEFAULT}; all with --stuck or --json)`)
    .action((flags: RunsFlags) => withStore(flags, (store) => runs(store, flags)));

  addStoreOptions(guard.command("prune"))
    .description("Delete the records of finished runs. Their ids stay, and a later call on one is refused.")
    .requiredOption("--older-than <age>", "how long ago a run must have finished, such as 30d")
    .option("--dry-run", "count them, and delete nothing")
    .action((flags: PruneFlags) => withStore(flags, (store) => prune(store, flags)));
}

async function runs(store: Store, flags: RunsFlags): Promise<void> {
  const { stuck, status, run, json } = flags;
  const olderThan = flags.olderThan === undefined ? undefined : ageOf(flags.olderThan, "--older-than");
  const usual = json || stuck ? undefined : SHOWN_BY_DEFAULT;
  const limit = flags.limit === undefined ? usual : countOf(flags.limit, "--limit", 1);
  const found = await listRuns(store, { stuck, status, run, olderThan, limit: limit && limit + 1 });
  const shown = found.slice(0, limit);
  if (json) return printJson({ schema: 1, runs: shown });
  if (shown.length === 0) return print(stuck ? "No run is stuck." : "No run was found.");
  printStatuses(["STATUS", "RUN", "AGE", "OWNER", "ANSWER"], shown.map(rowOf));

  const count = (wanted: string): number => shown.filter((each) => each.status === wanted).length;
  const [recoverable, inDoubt] = [count("recoverable"), count("in-doubt")];
  const notes = [
    found.length > shown.length && `These are the first ${grouped(shown.length)}. For more, raise --limit.`,
    recoverable > 0 && `${counted(recoverable, "run")} can be recovered, with invoke(null) or guard.run.`,
    inDoubt > 0 && `${counted(inDoubt, "run")} in doubt. To see the effects: ${commandOn(flags, ["list"], { run })}`,
  ].filter(Boolean);
  if (notes.length > 0) print(`\n${notes.join("\n")}`);
}

function rowOf({ status, run, age, owner, answers }: RunSummary): string[] {
  const texts = Object.values(answers).map((answer) => JSON.stringify(answer));
  const claimed = [...texts.join(", ")];
  const answer = claimed.slice(0, LONGEST_ANSWER).join("") + (claimed.length > LONGEST_ANSWER ? "…" : "");
  const since = age === null ? "-" : formatDuration(Math.max(age, 1000), { compact: true });
  return [status, run, since, owner?.slice(0, 8) ?? "-", answer || "-"];
}

async function prune(store: Store, { olderThan, dryRun = false, json }: PruneFlags): Promise<void> {
  const pruned = await pruneRuns(store, { olderThan: ageOf(olderThan, "--older-than"), dryRun });
  if (json) return printJson({ schema: 1, dryRun, runs: pruned });
  const which = `${counted(pruned.length, "run")} that finished at least ${printable(olderThan.trim())} ago`;
  print(dryRun ? `Would prune ${which}.` : `Pruned ${which}.`);
}
