import { SpotCheckError } from "../../model-error.ts";
import { Allowance } from "../../purity/allowance.ts";
import { type RepeatableCall, readings, watchChance } from "../../purity/chance.ts";
import { DeterminismCheck } from "../../purity/determinism.ts";
import { universeOf } from "../../values/universe.ts";
import { type Callback, type Calls, isRule, ownerOf, siteOf } from "../calls.ts";
import type { Rule } from "../rules.ts";
import { requireIdentityBlind } from "./identity.ts";
import { KeyOrders } from "./key-orders.ts";
import { Misreads } from "./misreads.ts";
import { requireOrderless } from "./order.ts";
import { type Part, partsOf } from "./parts.ts";
import {
  type CallbackResult,
  CallbackResults,
  type Examination,
  hasSuccessor,
  type Speculation,
  type StateBuilder,
  THREW,
} from "./results.ts";
import { Sharing } from "./sharing.ts";
import { noteConstantsIn, requireTestIgnoresTwins, requireTwinsIgnored } from "./twins.ts";

/** What is free at the start, as calls times the values in a state. A small model has every early state examined. */
const FREE_WORK = 100_000;
/** Whatever the allowance, a binding's first firing is examined, and so are this many states that read chance. */
const FIRST_CHANCES = 64;
/** Of the bindings that come from the state, that goes for this many. */
const FIRST_OFFERED = 256;

interface Foreknowledge {
  /** What the callbacks have just given. It allows a quicker look at the actions. */
  readonly known?: readonly CallbackResult[];
  readonly focus?: Examination["focus"];
}

/**
 * Looks for what would make a verdict untrue of the code that the user wrote: a result that depends on chance, on a
 * variable that changes, on the order of a set or on the identity of objects, and a misspelt read.
 */
export class SpotChecks {
  readonly sharing = new Sharing();
  readonly keyOrders = new KeyOrders();
  readonly misreads: Misreads;
  private readonly calls: Calls;
  private readonly outcomes: CallbackResults;
  private readonly allowance: Allowance;
  private readonly determinism = new DeterminismCheck();
  /** The actions and predicates that have been examined, and the actions that have been as they fired. */
  private readonly met = { ever: new Set<object>(), firing: new Set<object>() };
  private readonly hasFired: Uint8Array;
  private chances = 0;
  private isOver = false;

  constructor(calls: Calls, initial: readonly unknown[]) {
    this.calls = calls;
    this.outcomes = new CallbackResults(calls);
    this.allowance = new Allowance(FREE_WORK / (calls.shape.scalars + 8));
    this.misreads = new Misreads(calls);
    this.hasFired = new Uint8Array(calls.rules.declared.length + FIRST_OFFERED);
    for (const state of initial.slice(0, 64)) {
      const parts = this.partsOf(state as object);
      this.sharing.noteInitial(parts);
      this.keyOrders.note(parts);
      for (const part of parts) noteConstantsIn(part);
    }
  }

  /** Takes note of plain calls, and says whether a spot check is affordable. */
  earn(calls: number): boolean {
    return this.allowance.earn(calls);
  }

  /** Takes note that a state's callbacks read chance, and says whether it must be examined for that. */
  noteChance(): boolean {
    return this.chances++ < FIRST_CHANCES;
  }

  noteFiring(rule: Rule, words: Int32Array, at: number): void {
    if (this.hasFired[rule.index] !== 0) return;
    this.hasFired[rule.index] = 1;
    this.examine([rule], words, at);
  }

  /**
   * Throws a `SpotCheckError` if one of the callbacks is at fault on the state at `words[at]`. Says whether one of them shared
   * an object or reordered its keys.
   */
  examine(
    callbacks: readonly Callback[],
    words: Int32Array,
    at: number,
    { known, focus }: Foreknowledge = {},
  ): boolean {
    if (this.isOver) return false;
    const { outcomes } = this;
    const { root, width, unpack } = this.calls.codec;
    const own = words.slice(at, at + width);
    const plain = (): object => unpack(own, 0);
    const [count, began] = [outcomes.count, performance.now()];
    const since = this.calls.meter?.now() ?? 0;
    const stop = watchChance();
    try {
      const expected = known ?? outcomes.ofAll(callbacks, plain);
      const parts = partsOf(root, plain());
      const examination = { root, outcomes, callbacks, plain, expected, parts, isQuick: !!known, focus };
      const shared = this.runAgain(examination);
      // The search itself reports a callback that throws.
      if (expected.includes(THREW)) return false;
      if (focus?.hasOrder !== false) requireOrderless(examination);
      this.keyOrders.requireIgnored(examination);
      requireIdentityBlind(this.sharing, examination);
      if (!focus || focus.hasOrder || focus.speculations.length > 0) requireTwinsIgnored(examination);
      return shared;
    } catch (error) {
      throw error instanceof SpotCheckError ? error.at({ words: [...own] }) : error;
    } finally {
      stop();
      this.calls.meter?.did("spot checks", since);
      this.allowance.spend(outcomes.count - count, performance.now() - began);
    }
  }

  /**
   * The cache keeps what a query's test says of members that the state may not have, so no state need ever show a slip
   * in it. This tries the test on each of them again.
   */
  examineTests(callback: Callback, speculations: readonly Speculation[], words: Int32Array): void {
    if (this.isOver) return;
    try {
      for (const { test, member, schema } of speculations) {
        this.misreads.tryTest(callback, test, member);
        requireTestIgnoresTwins(callback, test, member, universeOf(schema.shape));
      }
    } catch (error) {
      throw error instanceof SpotCheckError ? error.at({ words: [...words] }) : error;
    }
  }

  /** Throws if a callback no longer gives what it first did, as one that counts its calls may not. */
  recheck(): void {
    this.determinism.recheck();
  }

  /** Call when a fault has been found, and only its trace is still wanted. */
  end(): void {
    this.isOver = true;
  }

  /** One more run of each callback shows what it misreads, whether it reads chance, and what objects it shares. */
  private runAgain({ outcomes, callbacks, plain, expected, isQuick }: Examination): boolean {
    const { misreads, determinism, sharing } = this;
    let before: readonly Part[] = [];
    const noted =
      (isArmed: boolean): StateBuilder =>
      () => {
        const state = plain();
        before = this.partsOf(state);
        if (isArmed) misreads.arm(state, before);
        return state;
      };
    const [armed, unarmed] = [noted(true), noted(false)];
    const shares = (outcome: CallbackResult): boolean => {
      if (!hasSuccessor(outcome)) return false;
      const after = this.partsOf(outcomes.draft);
      const isReordered = this.keyOrders.note(after);
      return sharing.noteStep(before, after) || isReordered;
    };
    const view = armed();
    let shared = false;
    callbacks.forEach((callback, index) => {
      const author = isRule(callback) ? callback.source : callback;
      const readingsBefore = readings.total;
      const outcome = outcomes.of(misreads.armed(callback), armed, view);
      misreads.requireNone(callback);
      if (shares(outcome)) shared = true;
      if (readings.total !== readingsBefore) determinism.tryFakeChance(author, this.trialOf(callback, plain));
      const fired = hasSuccessor(expected[index]);
      const met = fired ? this.met.firing : this.met.ever;
      if (met.size < met.add(author).size) {
        determinism.establish(this.trialOf(callback, plain), expected[index]);
        this.allowance.renew();
      }
      // A library may notice the prototypes, so a difference proves nothing yet.
      if (outcome !== expected[index]) determinism.repeat(this.trialOf(callback, plain), expected[index], 4);
      // An object is known to come from outside when it turns up a second time.
      if (fired && !isQuick && shares(outcomes.of(callback, unarmed, plain()))) shared = true;
    });
    return shared;
  }

  private trialOf(callback: Callback, plain: StateBuilder): RepeatableCall {
    return { run: () => this.outcomes.of(callback, plain), blame: () => ownerOf(callback), site: siteOf(callback) };
  }

  private partsOf(state: object): Part[] {
    return partsOf(this.calls.codec.root, state);
  }
}
