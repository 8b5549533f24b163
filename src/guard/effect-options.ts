import { isA } from "../base/realms.ts";
import { badUsage } from "./errors.ts";
import { canonical, toJson } from "./json.ts";
import { checkName, milliseconds, type TimeSpan } from "./options.ts";
import { checkCall } from "./usage.ts";

export interface EffectOptions {
  /** What the effect is about, such as a payee and an amount, as JSON. A replay with another throws "diverged". */
  input?: unknown;
  /**
   * A business key, such as an order's id. This name and key fire at most once in the run, whatever turn, loop, task
   * or fork comes to them. A repeat gets the recorded result.
   */
  once?: string | number;
  /**
   * Declares that the receiver acts once for each key, and for how long it remembers a key. Within that time, an
   * attempt whose outcome is unknown is made again with the same key.
   */
  idempotentFor?: TimeSpan;
  /** Picks out errors which prove that the receiver did nothing. After any other, the outcome counts as unknown. */
  didNotHappen?: (error: unknown) => boolean;
}

/** `key` is the same for every attempt at one effect. `token` grows with each claim on the run. */
export type EffectFunction<T> = (key: string, claim: { token: number }) => T | Promise<T>;

/** A call of `effect`, checked. */
export interface Order {
  readonly name: string;
  readonly fn: EffectFunction<unknown>;
  readonly input: string | null;
  readonly once: string | null;
  readonly keyLife: number | null;
  didNotHappen(error: unknown): boolean;
}

export function orderFrom(name: string, fn: EffectFunction<unknown>, options: EffectOptions = {}): Order {
  checkName(name, "An effect's name");
  const owner = `effect ${JSON.stringify(name)}`;
  const synonyms = { args: "input", params: "input", key: "once", idempotencyKey: "once", idempotent: "idempotentFor" };
  checkCall(owner, options, [], ["input", "once", "idempotentFor", "didNotHappen"], synonyms);
  const { input, once, idempotentFor, didNotHappen } = options;
  const refuse = (problem: string): never => {
    throw badUsage(`The ${owner} ${problem}.`);
  };
  if (typeof fn !== "function") refuse("needs a function to run");
  if (didNotHappen !== undefined && typeof didNotHappen !== "function") refuse("needs a function as didNotHappen");
  if (isA(input, Promise) || (input !== undefined && toJson(input) === undefined)) refuse("needs JSON as its input");
  return {
    name,
    fn,
    input: input === undefined ? null : canonical(input, { getters: true }),
    // An order's id that turns out to be undefined must not quietly mean "every time".
    once: "once" in options ? checkName(Number.isSafeInteger(once) ? String(once) : once, `once, for ${owner},`) : null,
    // The cap turns Infinity into a time that JSON can hold.
    keyLife: idempotentFor === undefined ? null : Math.min(milliseconds(idempotentFor, "idempotentFor"), 2 ** 50),
    didNotHappen(error) {
      try {
        return didNotHappen?.(error) === true;
      } catch {
        // A test that trips over an error of another shape proves nothing.
        return false;
      }
    },
  };
}
