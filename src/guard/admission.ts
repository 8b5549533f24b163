// Takes a claim for a request, by the core's rules.
import { Claim } from "./claim.ts";
import { admit, type CallRequest, inDoubt, type Position } from "./core/admit.ts";
import { type Call, ROOT, type RunRecord } from "./core/run.ts";
import { allowed } from "./errors.ts";
import type { GuardSettings } from "./options.ts";
import type { Entry } from "./store.ts";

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

/** Claims a run, or throws the reason why not. `survey` gets the entry at `key`: the receipt, if it is for a fork. */
export async function claimRun<S extends Survey>(
  settings: GuardSettings,
  id: string,
  survey: (run: RunRecord, entry: string | null) => Promise<S>,
  key: string | null = null,
): Promise<{ claim: Claim; found: S; isRetry: boolean }> {
  const keys = key === null ? [] : [key];
  const { claim, decision } = await Claim.take(settings, id, keys, async (stored, claimant) => {
    const found = await survey(stored.run, stored.entries[0] ?? null);
    const { request, position, amend } = found;
    const { run, isRetry, spent = [] } = allowed(id, admit(stored.run, request, position, claimant));
    const receipts = request.kind === "fork" ? keys.map((fork): Entry => [fork, request.digest]) : [];
    const entries = [...receipts, ...spent.map((digest): Entry => [spentKeyOf(digest), "spent"])];
    const call = run.call && (amend?.(run.call) ?? run.call);
    return { run: { ...run, call }, isRetry, found, entries, durable: receipts.length > 0 };
  });
  return { claim, found: decision.found, isRetry: decision.isRetry };
}

/** Claims a run in order to delete it, which is refused while it is busy or has an effect in doubt. */
export async function claimToRemove(settings: GuardSettings, id: string): Promise<Claim> {
  const { claim } = await Claim.take(
    settings,
    id,
    [],
    ({ run }, claimant) => {
      allowed(id, inDoubt(run));
      const position = { head: run.anchors[ROOT] ?? null, waiting: [] };
      return allowed(id, admit(run, { kind: "edit", at: null, forced: true }, position, claimant));
    },
    { evenIfPruned: true },
  );
  return claim;
}
