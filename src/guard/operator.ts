import { type EffectStatus, resolve, statusOf } from "./core/effects.ts";
import { encodeResult, resultKey } from "./effect.ts";
import { allowed, GuardError } from "./errors.ts";
import { decodeRecord } from "./record.ts";
import { type Store, unavailable } from "./store.ts";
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
export async function listEffects(store: Store): Promise<OpenEffect[]> {
  const effects = (await store.unsettled().catch(unavailable)).flatMap(({ run: id, record, now }) => {
    const run = decodeRecord(id, record).run;
    return run.open.map((intent) => {
      const { key, name, attempts } = intent;
      const startedAt = new Date(intent.startedAt).toISOString();
      return { key, run: id, name, status: statusOf(run, intent, now), attempts, startedAt };
    });
  });
  return effects.sort((a, b) => a.startedAt.localeCompare(b.startedAt) || a.key.localeCompare(b.key));
}

/** Settles an effect that is not running, and gives it as it was. It does not run anything: recover the run next. */
export async function resolveEffect(store: Store, key: string, resolution: Resolution): Promise<OpenEffect> {
  if (typeof resolution?.happened !== "boolean") {
    throw new GuardError("bad-usage", "Say whether the effect happened: { happened: true } or { happened: false }.");
  }
  const entries = resolution.happened ? [[resultKey(key), encodeResult(resolution.result)] as const] : [];
  const effect = (await listEffects(store)).find((open) => open.key === key);
  while (effect) {
    const stored = await load(store, effect.run);
    const intent = stored.run.open.find((open) => open.key === key);
    if (!intent) break;
    const run = allowed(effect.run, resolve(stored.run, intent, stored.now));
    if (await save(store, effect.run, stored, run, { entries, durable: true })) return effect;
  }
  throw new GuardError("bad-usage", `No open effect has the key ${JSON.stringify(key)}. It may be settled already.`);
}
