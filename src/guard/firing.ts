// The part of an effect that lies between its stored intent and its stored outcome.
import { AsyncLocalStorage } from "node:async_hooks";
import { setTimeout as sleep } from "node:timers/promises";
import { sharedByCopies } from "../base/copies.ts";
import type { DecisionOptions } from "./batch.ts";
import type { Claim } from "./claim.ts";
import { close } from "./core/effects.ts";
import { GuardError } from "./errors.ts";
import { resultKey } from "./journal.ts";
import { toJson } from "./json.ts";

const firing = sharedByCopies("guard.firing", () => new AsyncLocalStorage<{ key: string; claim: Claim }>());

/**
 * The idempotency key of the effect that is running: in a tool that `guardTools` names, or anywhere within the
 * function given to `effect`.
 */
export function effectKey(): string {
  const key = firing.getStore()?.key;
  if (key !== undefined) return key;
  throw new GuardError("unguarded", "effectKey() was called outside an effect. Name this tool in guardTools([...]).");
}

export const isWithinEffect = (claim: Claim): boolean => firing.getStore()?.claim === claim;

export const fire = <T>(claim: Claim, key: string, fn: () => T): T => firing.run({ key, claim }, fn);

/** Wrapped, so that `undefined` is a result like any other. */
export const encodeResult = (result: unknown): string => JSON.stringify({ result: toJson(result, { getters: true }) });

/** For a decision on one effect: it waits for the disk, and does not pass over the other open effects. */
export const durably = (key: string): DecisionOptions => ({ about: key, durable: true });

const FIRST_PAUSE = 20;

/** Stores a result unless one is there, and gives whichever stands. It rides out an outage as long as a lease. */
export async function record(claim: Claim, key: string, result: string): Promise<string> {
  const options = { ...durably(key), entries: [[resultKey(key), result] as const] };
  for (let waited = 0, pause = FIRST_PAUSE; ; waited += pause, pause = Math.min(pause * 2, 1000)) {
    try {
      const { entries } = await claim.revise(
        [resultKey(key)],
        ({ run, revision, entries: [stored] }) => (stored === null && revision !== null ? close(run, key) : null),
        options,
      );
      return entries[0] ?? result;
    } catch (error) {
      if (waited >= claim.settings.lease) throw error;
      await sleep(pause);
    }
  }
}
