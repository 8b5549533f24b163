// A state keeps values, but not which of its objects are one and the same. Each test here builds two variants of a
// state that differ only in what `===` says: one with the shared object itself, and one with aliases over it.

import { keyOf } from "../../../base/compare.ts";
import { SpotCheckError } from "../../model-error.ts";
import { type Callback, ownerOf, siteOf } from "../calls.ts";
import { aliasOf } from "./alias.ts";
import { type Part, partsOf } from "./parts.ts";
import { type CallbackResult, type Examination, hasSuccessor, type StateBuilder, THREW } from "./results.ts";
import type { Constant, Sharing } from "./sharing.ts";

const MOST_PAIRS = 8;
/** Sharing can make a loop endless, such as one that moves the items of a list to its twin. */
const MOST_USES = 20_000;
const READ_ONLY = new TypeError("A constant is read-only.");

/** Throws if a callback gives another outcome when objects that could be one and the same are. */
export function requireIdentityBlind(sharing: Sharing, examination: Examination): void {
  const { parts, isQuick, focus } = examination;
  const found = parts.map((part) => sharing.constantFor(part));
  try {
    if (found.some(Boolean)) testConstants(examination, found, isQuick && !sharing.hasPairs);
  } finally {
    // A guard or a predicate that changes the state may not have been caught at it yet.
    for (const constant of new Set(found)) constant?.snapshot.restore();
  }
  if (sharing.hasPairs)
    for (const pair of pairsIn(sharing, parts, focus && new Set(focus.objects))) testPair(examination, pair);
}

/** Puts each constant in every place that has its value. `found` has the constant for each part, if any. */
function testConstants(
  { root, outcomes, callbacks, plain, expected, parts }: Examination,
  found: readonly (Constant | undefined)[],
  skipsActions: boolean,
): void {
  const filled =
    (chosen: ReadonlySet<Constant>, dress = (constant: Constant): object => constant.value): StateBuilder =>
    () => {
      const state = plain();
      const dressed = new Map([...chosen].map((constant) => [constant, dress(constant)]));
      partsOf(root, state).forEach(({ holder, key }, at) => {
        holder[key] = dressed.get(found[at] as Constant) ?? holder[key];
      });
      return state;
    };
  const all = new Set(found.filter((constant) => constant !== undefined));
  const view = filled(all)();

  /** A constant is the user's, and code may remember things about it. So one that an action writes to is left out. */
  const aliasedOutcome = (callback: Callback, chosen: Set<Constant>): CallbackResult => {
    const readOnly = (constant: Constant): object =>
      aliasOf(constant.value, (_target, _key, writes) => {
        if (!writes) return;
        chosen.delete(constant);
        throw READ_ONLY;
      });
    for (;;) {
      const { size } = chosen;
      const outcome = outcomes.of(callback, filled(chosen, readOnly));
      if (chosen.size === size) return outcome;
      if (chosen.size === 0) return THREW;
    }
  };
  const sharedOutcome = (callback: Callback, chosen: ReadonlySet<Constant>, reused?: object): CallbackResult => {
    const outcome = outcomes.of(callback, filled(chosen), reused);
    if (outcome === THREW || hasSuccessor(outcome)) for (const { snapshot } of chosen) snapshot.restore();
    return outcome;
  };

  callbacks.forEach((callback, index) => {
    if (!hasSuccessor(expected[index]) && sharedOutcome(callback, all, view) === expected[index]) return;
    if (skipsActions && hasSuccessor(expected[index]) && outcomes.holds(callback, view)) return;
    const chosen = new Set(all);
    const aliased = aliasedOutcome(callback, chosen);
    if (aliased === THREW || [expected[index], aliased].includes(sharedOutcome(callback, chosen))) return;
    const culprit = [...chosen].find((one) => sharedOutcome(callback, new Set([one])) !== expected[index]);
    const path = culprit ? parts[found.indexOf(culprit)].place.path : "part of the state";
    throw dependsOnIdentity(callback, `${path} with an object from outside the state`);
  });
}

/**
 * Puts one object in two places. A write to it shows in both places, in both variants, so that is not taken for a
 * comparison: to a model, storing an object stores its value.
 */
function testPair({ root, outcomes, callbacks, plain, expected, parts }: Examination, pair: readonly number[]): void {
  const joined =
    (dress: (value: object) => object): StateBuilder =>
    () => {
      const state = plain();
      const fresh = partsOf(root, state);
      for (const at of pair) fresh[at].holder[fresh[at].key] = dress(fresh[pair[0]].value);
      return state;
    };
  const same = joined((value) => value);
  const apart = joined((value) => {
    let uses = 0;
    return aliasOf(value, () => {
      if (uses++ > MOST_USES) throw new RangeError("It does not end.");
    });
  });
  const view = same();
  callbacks.forEach((callback, index) => {
    if (!hasSuccessor(expected[index]) && outcomes.of(callback, same, view) === expected[index]) return;
    const aliased = outcomes.of(callback, apart);
    if (aliased === THREW || [expected[index], aliased].includes(outcomes.of(callback, same))) return;
    const [one, other] = pair.map((at) => parts[at].place.path);
    throw dependsOnIdentity(callback, one === other ? `one ${one} with another` : `${one} with ${other}`);
  });
}

/** The numbers of some pairs of parts that have equal values, and may share one object. */
function pairsIn(sharing: Sharing, parts: readonly Part[], among?: ReadonlySet<unknown>): number[][] {
  const pairs: number[][] = [];
  const earlier = new Map<unknown, number[]>();
  for (let second = 0; second < parts.length && pairs.length < MOST_PAIRS; second++) {
    const { path } = parts[second].place;
    if (!sharing.involves(path) || among?.has(parts[second].place) === false) continue;
    const key = keyOf(parts[second].value);
    const equals = earlier.get(key) ?? [];
    for (const first of equals) if (sharing.mayShare(parts[first].place.path, path)) pairs.push([first, second]);
    earlier.set(key, [...equals.slice(-MOST_PAIRS), second]);
  }
  return pairs;
}

function dependsOnIdentity(callback: Callback, what: string): SpotCheckError {
  const problem = `${ownerOf(callback)} compares ${what} by identity, which a state does not keep.`;
  const advice = "Each step gets fresh copies, so compare an id, an index or the fields instead.";
  return new SpotCheckError("identity-dependent", `${problem} ${advice}`, siteOf(callback));
}
