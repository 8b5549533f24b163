// Importing "rmc/vitest" adds `toHold` and `toViolate` to vitest's `expect`.
import { expect } from "vitest";
import { checkOptions, refuseStray, wholeNumber } from "../base/options.ts";
import { requirePeer } from "../base/peers.ts";
import { show } from "../base/show.ts";
import { counted } from "../base/text.ts";
import { ownRequire } from "../host/package.ts";
import { type Judgement, judge } from "../tools/testing/judge.ts";

/** The property ids of a report, or of a promise of one. */
type PropertyOf<T> = Awaited<T> extends { readonly properties: readonly { readonly id: infer P }[] } ? P : string;
/**
 * Those of an assertion's subject. The type parameters of `Matchers` differ between vitest 4 and 5, so they cannot be
 * named. The subject's type is read off a matcher that has it in both.
 */
type PropertyIn<Assertion> =
  Assertion extends Pick<ReturnType<typeof expect<infer T>>, "toMatchSnapshot"> ? PropertyOf<T> : string;

interface Violation {
  /** The exact number of steps in the counterexample. */
  readonly steps?: number;
}

declare module "vitest" {
  interface Matchers {
    /** Everything holds, or the one property does. An inconclusive verdict fails, negated or not. */
    toHold(property?: PropertyIn<this>): void;
    /** Something is violated, or the one property is. An inconclusive verdict fails, negated or not. */
    toViolate(property?: PropertyIn<this>, violation?: Violation): void;
  }
}

const ONE_EACH = "Write one assertion for each property.";

requirePeer("vitest", ownRequire("vitest/package.json").version, "3.2");

expect.extend({
  toHold(received: unknown, id?: string, ...stray: unknown[]) {
    refuseStray(stray, { owner: "toHold", hint: `${ONE_EACH} \`strict\` is an option of the check.` });
    const { verdict, describe } = judgeAloud(received, id);
    const pass = verdict === "holds";
    return { pass, message: () => `Expected ${subjectOf(id)} ${pass ? "not " : ""}to hold.\n\n${describe()}\n` };
  },

  toViolate(received: unknown, id?: string, violation: Violation = {}, ...stray: unknown[]) {
    checkOptions(violation, {
      owner: "toViolate",
      known: ["steps"],
      synonyms: { length: "steps", depth: "steps" },
      hint: ONE_EACH,
    });
    refuseStray(stray, { owner: "toViolate" });
    const wanted = violation.steps;
    if (wanted !== undefined) wholeNumber("steps", wanted, 0);
    const { verdict, steps, describe } = judgeAloud(received, id);
    const pass = verdict === "violated" && (wanted === undefined || wanted === steps);
    const length = wanted === undefined ? "" : ` in ${counted(wanted, "step")}`;
    const claim = `Expected ${subjectOf(id)} ${pass ? "not " : ""}to be violated${length}.`;
    return { pass, message: () => `${claim}\n\n${describe()}\n` };
  },
});

/** A test that passes shows no message, so the warnings go to its console. */
function judgeAloud(received: unknown, id: string | undefined): Judgement {
  const judgement = judge(received, id);
  if (judgement.warnings !== "") console.warn(judgement.warnings);
  return judgement;
}

function subjectOf(id: string | undefined): string {
  return id === undefined ? "the model" : show(id);
}
