// Takes a claim for a request, by the core's rules.
import { randomUUID } from "node:crypto";
import { Batcher, moment } from "./batch.ts";
import { Claim } from "./claim.ts";
import { admit, type CallRequest, inDoubt, type Position } from "./core/admit.ts";
import { busy, type Call, pruned, ROOT, type RunRecord } from "./core/run.ts";
import { allowed } from "./errors.ts";
import { reportRefusal } from "./events.ts";
import type { GuardSettings } from "./options.ts";
import type { Entry } from "./store.ts";
import { load, save } from "./versions.ts";

/** What a caller wants, and where it found the run. Whatever else it adds comes back with the claim. */
export interface Survey {
  readonly request: CallRequest;
  readonly position: Position;
  /** Sees the call that the core has admitted, before it is stored. It may add to it, or throw. */
  amend?(call: Call): Call;
}

/** The entry that holds the digest of the call which made a fork. */
export const receiptKeyOf = (forkName: string): string => `fork:${forkName}`;

/** The entry that marks an input as one that must start no other turn. */
export const spentKeyOf = (digest: string): string => `input:${digest}`;

/**
 * Claims a run, or throws the reason why not. `survey` gets the entry at `key`: the receipt, if it is for a fork. It
 * may read the checkpoints: it is called after the record was read, and the claim is stored only if the record is
 * unchanged, so no other owner has come and gone in between.
 */
export async function claimRun<S extends Survey>(
  settings: GuardSettings,
  id: string,
  survey: (run: RunRecord, entry: string | null) => Promise<S>,
  key: string | null = null,
  { evenIfPruned = false } = {},
): Promise<{ claim: Claim; found: S; isRetry: boolean }> {
  const { store, lease, emit } = settings;
  const keys = key === null ? [] : [key];
  const owner = randomUUID();
  try {
    for (;;) {
      const leasedAt = moment();
      const stored = await load(store, id, keys);
      const { run: before, now } = stored;
      allowed(id, busy(before, now));
      if (!evenIfPruned) allowed(id, pruned(before));
      const found = await survey(before, stored.entries[0] ?? null);
      const { request, position, amend } = found;
      const { run, isRetry, spent = [] } = allowed(id, admit(before, request, position, { owner, now, lease }));
      const receipts = request.kind === "fork" ? keys.map((fork): Entry => [fork, request.digest]) : [];
      const entries = [...receipts, ...spent.map((digest): Entry => [spentKeyOf(digest), "spent"])];
      const call = run.call && (amend?.(run.call) ?? run.call);
      const version = await save(store, id, stored, { ...run, call }, { entries, durable: receipts.length > 0 });
      if (!version) continue;
      const claim = new Claim(settings, id, owner, new Batcher(store, id, version, leasedAt));
      if (before.owner !== null) emit({ type: "takeover", run: id, owner, token: run.token, from: before.owner });
      emit({ type: "claim", run: id, owner, token: run.token });
      return { claim, found, isRetry };
    }
  } catch (error) {
    reportRefusal(settings, id, error);
    throw error;
  }
}

/** Claims a run in order to delete it, which is refused while it is busy or has an effect in doubt. */
export async function claimToRemove(settings: GuardSettings, id: string): Promise<Claim> {
  const survey = async (run: RunRecord): Promise<Survey> => {
    allowed(id, inDoubt(run));
    const position = { head: run.anchors[ROOT] ?? null, waiting: [] };
    return { request: { kind: "edit", at: null, forced: true }, position };
  };
  return (await claimRun(settings, id, survey, null, { evenIfPruned: true })).claim;
}
