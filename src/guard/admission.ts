// Takes a claim for a request, by the core's rules.
import { Claim } from "./claim.ts";
import { admit, inDoubt, type Position, type Request } from "./core/admit.ts";
import { ROOT, type Run } from "./core/run.ts";
import { allowed } from "./errors.ts";
import type { Settings } from "./options.ts";

/** What a caller wants, and where it found the run. Whatever else it adds comes back with the claim. */
export interface Survey {
  readonly request: Request;
  readonly position: Position;
}

/** The entry that holds the digest of the call which made a fork. */
export const receiptKeyOf = (forkName: string): string => `fork:${forkName}`;

/** Claims a run, or throws the reason why not. */
export async function claimRun<S extends Survey>(
  settings: Settings,
  id: string,
  survey: (run: Run, forkReceipt: string | null) => Promise<S>,
  forkName: string | null = null,
): Promise<{ claim: Claim; found: S; isRetry: boolean }> {
  const keys = forkName === null ? [] : [receiptKeyOf(forkName)];
  const { claim, decision } = await Claim.take(settings, id, keys, async (stored, claimant) => {
    const found = await survey(stored.run, stored.entries[0] ?? null);
    const { request, position } = found;
    const entries = request.kind === "fork" ? keys.map((key) => [key, request.digest] as const) : [];
    const admission = allowed(id, admit(stored.run, request, position, claimant));
    return { ...admission, found, entries, durable: entries.length > 0 };
  });
  return { claim, found: decision.found, isRetry: decision.isRetry };
}

/** Claims a run in order to delete it, which is refused while it is busy or has an effect in doubt. */
export async function claimToRemove(settings: Settings, id: string): Promise<Claim> {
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
