// When an effect may fire, and how its outcome is settled.
import { isSameInput, mayBegin, mayGoOn, otherInput, type Pass } from "./replay.ts";
import {
  type Anchors,
  anchor,
  type Claimant,
  fenced,
  type Intent,
  isHeld,
  type Refusal,
  ROOT,
  type RunRecord,
} from "./run.ts";

export interface Effect {
  readonly key: string;
  readonly name: string;
  readonly scope: readonly string[];
  /** How long the receiver remembers the key; null if the effect is not idempotent. */
  readonly keyLife: number | null;
  /** Whether a result is stored under the key. */
  readonly isRecorded: boolean;
  /** What it is about, encoded, and what it was about when it last began. */
  readonly input: string | null;
  readonly recordedInput: string | null;
  readonly pass: Pass;
}

/** What an effect's key derives from, within its run. With a business key, the step that comes to it plays no part. */
export function effectIdentity(step: string, name: string, once: string | null): (string | null)[] {
  return once === null ? [step, name] : [null, name, once];
}

/** To fire, first store `run`, which holds the intent. */
export type Beginning =
  { readonly step: "replay" } | { readonly step: "fire"; readonly run: RunRecord; readonly intent: Intent };

/**
 * Decides whether an effect fires. The key derives from the checkpoint that it runs at, so `anchors` pins that
 * checkpoint in the same write as the intent: no recovery can then meet this effect under another key.
 */
export function begin(run: RunRecord, effect: Effect, anchors: Anchors, claimant: Claimant): Beginning | Refusal {
  const { key, name, scope, keyLife } = effect;
  const { owner, now, lease } = claimant;
  const refusal = fenced(run, owner);
  if (refusal) return refusal;
  const earlier = run.open.find((intent) => intent.key === key);
  if ((effect.isRecorded || earlier) && !isSameInput(effect.recordedInput, effect.input))
    return otherInput(name, effect.recordedInput, effect.input);
  if (effect.isRecorded) return { step: "replay" };

  // Another attempt under the same key is nothing new to the receiver, so it need not wait for the rest of the record.
  const hindrance = earlier ? mayGoOn(effect.pass) : mayBegin(effect.pass, name);
  if (hindrance) return hindrance;
  if (earlier && (keyLife === null || !isKeyAlive(earlier, now + lease)))
    return { refused: "in-doubt", intent: earlier };
  const intent: Intent = earlier
    ? { ...earlier, owner, attempts: earlier.attempts + 1 }
    : { key, name, scope, owner, attempts: 1, startedAt: now, keyExpires: keyLife === null ? null : now + keyLife };
  const call = run.call && { ...run.call, acted: true };
  const input = run.input && { ...run.input, hasFired: true };
  const open = (earlier ? close(run, key) : run).open.concat(intent);
  return {
    step: "fire",
    intent,
    run: { ...anchor(run, anchors), expires: now + lease, input, call, actedAt: anchors[ROOT], open },
  };
}

/**
 * The last word before an effect fires, given once the lease is confirmed. An owner may have stalled since `begin`
 * and then renewed, and a second attempt is safe only if the receiver knows the key for all of the present lease.
 */
export function mayFire(run: RunRecord, intent: Intent): Refusal | null {
  return intent.attempts === 1 || isKeyAlive(intent, run.expires) ? null : { refused: "in-doubt", intent };
}

/**
 * Closes an intent, to be stored along with the result. It asks for no claim: what an effect returned is a fact,
 * whoever learns it, and an owner that wakes up with one saves an operator the trouble.
 */
export function close(run: RunRecord, key: string): RunRecord {
  return { ...run, open: run.open.filter((intent) => intent.key !== key) };
}

/** Takes back an attempt that is known not to have reached the receiver. An earlier attempt still may have. */
export function retract(run: RunRecord, key: string, owner: string): RunRecord {
  const intent = run.open.find((open) => open.key === key);
  return intent?.owner === owner && intent.attempts === 1 ? close(run, key) : run;
}

export type EffectStatus = "running" | "retryable" | "in-doubt";

export function effectStatus(run: RunRecord, intent: Intent, now: number): EffectStatus {
  if (intent.owner === run.owner && isHeld(run, now)) return "running";
  return isKeyAlive(intent, now) ? "retryable" : "in-doubt";
}

/** Closes an intent on an operator's word, and fences an owner whose lease has lapsed. */
export function resolve(run: RunRecord, intent: Intent, now: number): RunRecord | Refusal {
  if (effectStatus(run, intent, now) === "running") return { refused: "busy", retryAfter: run.expires - now };
  return { ...close(run, intent.key), ...(isHeld(run, now) ? {} : { owner: null, expires: 0 }) };
}

function isKeyAlive({ keyExpires }: Intent, time: number): boolean {
  return keyExpires !== null && time <= keyExpires;
}
