// Checks of what an operator's code passes.
import { messageOf, type Synonyms } from "../base/errors.ts";
import { checkOptions, refuseStray, type Signature } from "../base/options.ts";
import { toMilliseconds } from "../base/units.ts";
import { badUsage } from "./errors.ts";
import type { Store } from "./store.ts";

/** For `checkOptions` and `refuseStray`, so that a mistake in a call of the guard has the guard's own code. */
export function signatureOf(owner: string): Signature {
  return { owner, refuse: badUsage };
}

/** Checks a call's options, and then that no argument follows them. */
export function checkCall(owner: string, given: unknown, stray: unknown[], known: string[], synonyms?: Synonyms): void {
  const signature = signatureOf(owner);
  checkOptions(given, { ...signature, known, synonyms });
  refuseStray(stray, signature);
}

/** What was passed in its place is not shown: it is most often a URL. */
export function checkStore(store: Store, owner: string): void {
  if (typeof store?.unsettled === "function") return;
  throw badUsage(`${owner} needs a store first, from sqliteStore, postgresStore or memoryStore.`);
}

export function checkFlag(value: unknown, name: string): void {
  if (value !== undefined && typeof value !== "boolean") throw badUsage(`${name} must be true or false.`);
}

/** Longer than this, a number is a date that was meant as the cut-off, and would match nothing. */
const THIRTY_YEARS = 30 * 365 * 86_400_000;

/** The milliseconds in an `olderThan`. Unlike a lease, it may be 0. */
export function ageOf(olderThan: unknown, what = "olderThan"): number {
  if (typeof olderThan === "number" && olderThan >= 0 && olderThan < THIRTY_YEARS) return olderThan;
  if (typeof olderThan !== "string") {
    throw badUsage(`${what} needs an age, not a date: text such as "30d", or milliseconds.`);
  }
  return parseDuration(olderThan, what);
}

/** `toMilliseconds`, with the guard's own code for a mistake. */
export function parseDuration(text: string, what: string): number {
  try {
    return toMilliseconds(text, what);
  } catch (error) {
    throw badUsage(messageOf(error));
  }
}
