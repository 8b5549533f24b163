// Deleting checkpoints, which are what the keys of a thread's effects derive from.
import { checkOptions } from "../../base/options.ts";
import { claimRun, claimToRemove } from "../admission.ts";
import { ROOT, type RunRecord } from "../core/run.ts";
import { badUsage, refusalError, unsupported } from "../errors.ts";
import { newCheckpointId } from "./fork.ts";
import { type Guarded, threadOf } from "./guarded.ts";
import { findHead } from "./head.ts";
import { positionOf } from "./questions.ts";
import { at, type Config } from "./types.ts";

const configOf = (thread: unknown, namespace = ROOT): Config => ({
  configurable: { thread_id: thread, checkpoint_ns: namespace },
});

export async function deleteThread({ inner, settings }: Guarded, thread: string): Promise<void> {
  const claim = await claimToRemove(settings, threadOf(configOf(thread)));
  try {
    await claim.confirm();
    await inner.deleteThread(thread);
    await claim.remove();
  } catch (error) {
    await claim.release("failed").catch(() => {});
    throw error;
  }
}

/** Prunes each thread that may be, then throws the first refusal. */
export async function pruneThreads(
  guarded: Guarded,
  threads: readonly string[],
  options: { strategy?: string } = {},
): Promise<void> {
  checkOptions(options, { owner: "prune", known: ["strategy"], refuse: unsupported });
  const { strategy = "keep_latest" } = options;
  if (!Array.isArray(threads)) throw badUsage("prune needs an array of thread ids.");
  if (strategy !== "delete" && strategy !== "keep_latest")
    throw unsupported(`The guard knows the prune strategies "delete" and "keep_latest", not "${strategy}".`);
  const prune = strategy === "delete" ? deleteThread : keepLatest;
  const errors: unknown[] = [];
  for (const thread of threads) await prune(guarded, String(thread)).catch((error: unknown) => errors.push(error));
  if (errors.length > 0) throw errors[0];
}

/** A saver keeps the checkpoint with the newest id. After a fork, a late write or a clock behind, that is not the head. */
async function keepLatest({ inner, settings }: Guarded, thread: string): Promise<void> {
  const root = configOf(threadOf(configOf(thread)));
  const survey = async (run: RunRecord) => {
    if (run.call !== null && run.open.length === 0) throw refusalError(thread, { refused: "unfinished" });
    const { tuple } = await findHead(inner, root, run);
    return { request: { kind: "edit", at: null, forced: true } as const, position: positionOf(tuple), tuple };
  };
  const { claim, found } = await claimRun(settings, thread, survey);
  let { anchors } = claim.run;
  try {
    for (const [namespace, id] of Object.entries(anchors)) {
      const latest = (await inner.getTuple(configOf(thread, namespace)))?.checkpoint.id ?? id;
      if (latest === id) continue;
      // Tasks, questions and keys derive from the id, so only a head with nothing left to run can take a newer one.
      if (claim.run.standing !== "finished" || namespace !== ROOT || !found.tuple)
        throw unsupported(
          `Thread "${thread}" waits at a checkpoint that prune would delete. Prune it once it has finished.`,
        );
      const { checkpoint, metadata = {} } = found.tuple;
      anchors = { [ROOT]: newCheckpointId(latest) };
      await claim.confirm();
      await inner.put(at(root, id), { ...checkpoint, id: anchors[ROOT] }, metadata, {});
      await claim.change((run) => ({ ...run, anchors }), { durable: true });
    }
    await claim.confirm();
    await inner.prune?.([thread], { strategy: "keep_latest" });
  } finally {
    await claim.release("failed");
  }
}
