// Importing "rmc/vitest" adds `toHold` and `toViolate` to vitest's `expect`.
import { expect } from "vitest";
import { RmcError } from "../errors.ts";
import { isPlainObject, show } from "../model/show.ts";
import { counted } from "../report/style.ts";
import { judge } from "./judge.ts";

/** The property ids of a report, or of a promise of one. */
type PropertyOf<T> = Awaited<T> extends { readonly properties: readonly { readonly id: infer P }[] } ? P : string;

interface Violation {
  /** The exact number of steps in the counterexample. */
  readonly steps?: number;
}

declare module "vitest" {
  interface Matchers<T> {
    /** Everything holds, or the one property does. An inconclusive verdict fails, negated or not. */
    toHold(property?: PropertyOf<T>): void;
    /** Something is violated, or the one property is. An inconclusive verdict fails, negated or not. */
    toViolate(property?: PropertyOf<T>, violation?: Violation): void;
  }
}

expect.extend({
  toHold(received: unknown, id?: string) {
    const { verdict, describe } = judge(received, id);
    const pass = verdict === "holds";
    return { pass, message: () => `Expected ${subjectOf(id)} ${pass ? "not " : ""}to hold.\n\n${describe()}\n` };
  },

  toViolate(received: unknown, id?: string, violation: Violation = {}) {
    if (!isPlainObject(violation) || Object.keys(violation).some((key) => key !== "steps")) {
      throw new RmcError("bad-option", `toViolate takes a property and then { steps }; got ${show(violation)}.`);
    }
    const wanted = violation.steps as number | undefined;
    const { verdict, steps, describe } = judge(received, id);
    const pass = verdict === "violated" && (wanted === undefined || wanted === steps);
    const length = wanted === undefined ? "" : ` in ${counted(wanted, "step")}`;
    const claim = `Expected ${subjectOf(id)} ${pass ? "not " : ""}to be violated${length}.`;
    return { pass, message: () => `${claim}\n\n${describe()}\n` };
  },
});

function subjectOf(id: string | undefined): string {
  return id === undefined ? "the model" : show(id);
}
