import type { MemberSchema } from "../../values/collections.ts";
import type { MemberTest } from "../../values/member-tests.ts";
import { type Callback, type Calls, isRule } from "../calls.ts";
import type { FieldLayout } from "../layout.ts";
import { choicesIn, keyOfValue } from "../picks.ts";
import { isTemplate } from "../rules.ts";
import { isOutOfRoom } from "../slots.ts";
import type { Part } from "./parts.ts";

/** A way to build a state. All the variants of one packed state are equal as values. */
export type StateBuilder = () => object;

export const THREW = "threw";

/** A callback's whole answer as a text: "false", "true", the words of a successor, a template's offers, or THREW. */
export type CallbackResult = string;

/** Runs callbacks on one state, built in several ways, so that their outcomes can be compared. */
export class CallbackResults {
  /** How many callbacks it has run. */
  count = 0;
  /** The state as the latest action left it. */
  draft: object = {};
  private readonly calls: Calls;
  private readonly next: Int32Array;

  constructor(calls: Calls) {
    this.calls = calls;
    this.next = new Int32Array(calls.codec.width);
  }

  /** `view` is for the guard or the predicate, which only reads, so several callbacks can share one. */
  of(callback: Callback, variant: StateBuilder, view = variant()): CallbackResult {
    const { calls, next } = this;
    this.count++;
    try {
      if (isRule(callback) && isTemplate(callback)) {
        return resultOfOffers(
          choicesIn(callback.source, callback.args, view).map((picks) => picks.map(({ value }) => value)),
        );
      }
      if (!calls.holds(callback, view)) return "false";
      if (!isRule(callback)) return "true";
      this.draft = calls.asDraft(variant());
      // `calls.run` would word an error for what is thrown, which takes longer than all the rest.
      callback.source.run(this.draft, calls.rules.argsOn(callback, this.draft));
      return calls.codec.packUnusual(this.draft, next, 0) ? next.join() : THREW;
    } catch (error) {
      if (isOutOfRoom(error)) throw error;
      return THREW;
    } finally {
      if (isRule(callback)) for (const [, snapshot] of callback.objects) snapshot.restore();
    }
  }

  /** Whether a predicate or a guard is true, without running the action. */
  holds(callback: Callback, view: object): boolean {
    this.count++;
    try {
      return this.calls.holds(callback, view);
    } catch {
      return false;
    }
  }

  ofAll(callbacks: readonly Callback[], variant: StateBuilder): CallbackResult[] {
    const view = variant();
    return callbacks.map((callback) => this.of(callback, variant, view));
  }
}

/** A query's test that the cache ran on a member which the set may not have held. */
export interface Speculation {
  readonly test: MemberTest;
  readonly member: unknown;
  readonly schema: MemberSchema;
}

/** One state under examination, with what each callback gives on a plain copy of it. */
export interface Examination {
  readonly root: FieldLayout;
  readonly outcomes: CallbackResults;
  readonly callbacks: readonly Callback[];
  readonly plain: StateBuilder;
  readonly expected: readonly CallbackResult[];
  /** Those of one plain copy, to look at. */
  readonly parts: readonly Part[];
  readonly isQuick: boolean;
  /** If the one callback was watched: the objects that it got hold of, whether it went through a set, and its queries. */
  readonly focus?: {
    readonly objects: readonly FieldLayout[];
    readonly hasOrder: boolean;
    readonly speculations: readonly Speculation[];
  };
}

export function hasSuccessor(outcome: CallbackResult): boolean {
  return /^[-\d]/.test(outcome);
}

/** It takes the values of each offer, since a variant of a state may have a member where the state has a live value. */
export function resultOfOffers(offers: readonly (readonly unknown[])[]): CallbackResult {
  return `offers ${[...new Set(offers.map((values) => values.map(keyOfValue).join("")))].sort().join("")}`;
}
