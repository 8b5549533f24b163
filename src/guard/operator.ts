// The effects whose outcome is not recorded, and how an operator settles them.
import { refuseStray } from "../base/options.ts";
import { type EffectStatus, effectStatus, resolve } from "./core/effects.ts";
import { allowed, badUsage } from "./errors.ts";
import { encodeResult } from "./firing.ts";
import { resultKey } from "./journal.ts";
import { unsettledRuns } from "./listing.ts";
import type { Store } from "./store.ts";
import { discreetly } from "./stores/secrets.ts";
import { checkCall, checkStore, signatureOf } from "./usage.ts";
import { load, save } from "./versions.ts";

/** An effect whose intent is recorded and whose outcome is not. */
export interface OpenEffect {
  /** The idempotency key that the effect was handed. */
  key: string;
  /** The run, which under LangGraph is the thread. */
  run: string;
  name: string;
  /** "running": its owner is alive. "retryable": recovery can try it again under its key. "in-doubt": it cannot. */
  status: EffectStatus;
  attempts: number;
  /** When the first attempt began, in ISO 8601. */
  startedAt: string;
}

/** What the receiver says. If the effect happened, recovery returns `result` from it; if not, recovery fires it. */
export type Resolution = { happened: true; result?: unknown } | { happened: false };

/** Every effect in the store whose outcome is not recorded, oldest first. */
export async function listEffects(store: Store, ...stray: never[]): Promise<OpenEffect[]> {
  checkStore(store, "listEffects");
  refuseStray(stray, signatureOf("listEffects"));
  const effects = (await unsettledRuns(store)).flatMap(({ id, run, now }) =>
    run.open.map((intent) => {
      const { key, name, attempts } = intent;
      const startedAt = new Date(intent.startedAt).toISOString();
      return { key, run: id, name, status: effectStatus(run, intent, now), attempts, startedAt };
    }),
  );
  return effects.sort((a, b) => a.startedAt.localeCompare(b.startedAt) || a.key.localeCompare(b.key));
}

/** Settles an effect that is not running, and gives it as it was. It does not run anything: recover the run next. */
export async function resolveEffect(
  store: Store,
  key: string,
  resolution: Resolution,
  ...stray: never[]
): Promise<OpenEffect> {
  checkStore(store, "resolveEffect");
  if (typeof resolution?.happened !== "boolean") {
    throw badUsage("Say whether the effect happened: { happened: true } or { happened: false }.");
  }
  checkCall("resolveEffect", resolution, stray, ["happened", "result"], { value: "result" });
  const entries = resolution.happened ? [[resultKey(key), encodeResult(resolution.result)] as const] : [];
  const effect = (await listEffects(store)).find((open) => open.key === key);
  while (effect) {
    const stored = await load(store, effect.run);
    const intent = stored.run.open.find((open) => open.key === key);
    if (!intent) break;
    const run = allowed(effect.run, resolve(stored.run, intent, stored.now));
    if (await save(store, effect.run, stored, run, { entries, durable: true })) return effect;
  }
  const shown = JSON.stringify(discreetly(String(key)));
  throw badUsage(`No open effect has the key ${shown}. It may be settled already.`);
}
