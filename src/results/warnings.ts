// Every warning about a model is worded here. A warning is only for a verdict that is true but may be hollow: whatever
// would make a verdict untrue is an error, or leaves it inconclusive.
import { RmcError } from "../base/errors.ts";
import { counted, printable } from "../base/text.ts";
import type { PropertyReport } from "./reports.ts";

/** What one action did, over all of its bindings. */
export interface Activity {
  readonly fired: number;
  /** Whether it ever changed the state, if that is known. */
  readonly moved?: boolean;
}

export interface Observations {
  /** Left out where properties are beside the point, as in a test of an implementation. */
  readonly properties?: readonly Pick<PropertyReport, "id" | "vacuous" | "forced" | "idle">[];
  /** Empty after a search that stopped early, where an action may only have lacked the chance. */
  readonly actions: ReadonlyMap<string, Activity>;
  /** The instance's `leftOut`. */
  readonly leftOut?: readonly string[];
  /** How far the observations reach, if not to every state, as in "in these walks". */
  readonly scope?: string;
}

/** Any result that has warnings. */
export interface Warned {
  readonly verdict?: string;
  readonly warnings?: readonly string[];
}

const ABOUT_ACTION = 'The action "';
const LABELS_SHOWN = 8;

export function warningsFor({ properties, actions, leftOut = [], scope }: Observations): string[] {
  const within = scope === undefined ? "" : ` ${scope}`;
  const warnings = properties?.length === 0 ? ["No property was checked."] : [];
  for (const subject of leftOut) {
    warnings.push(`${subject} is not in this model: it was added to another, which nothing has used.`);
  }
  for (const { id, vacuous, forced, idle } of properties ?? []) {
    if (vacuous) warnings.push(`"${id}" holds vacuously${within}: its premise never occurs.`);
    if (forced) {
      warnings.push(
        `"${id}" holds only because fairness forces each of ${abridged(forced, ", ")}. \`fair\` applies to every binding ` +
          "alone. If you mean that, declare it with `.fairness` and `per`. If any one outcome is enough, leave `per` out.",
      );
    }
    if (!idle) continue;
    const where = idle.after.length === 0 ? "An initial state" : `The state after ${abridged(idle.after, " → ")}`;
    warnings.push(
      `"${id}" is held up only by steps that change nothing. ${where} is not final, and has no step but ` +
        `${abridged(idle.steps, ", ")}. If that is a deadlock, move the test from \`run\` into \`when\`.`,
    );
  }
  for (const [action, { fired, moved }] of actions) {
    if (fired === 0) warnings.push(`${ABOUT_ACTION}${action}" never fired${within}.`);
    else if (moved === false) warnings.push(`${ABOUT_ACTION}${action}" never changed the state${within}.`);
  }
  return warnings;
}

/** Whether a warning is about what an action did. One who wrote no action, as in a workflow, has no use for it. */
export function isAboutAction(warning: string): boolean {
  return warning.startsWith(ABOUT_ACTION);
}

/**
 * The warnings of several searches, each given once. `nameOf` says which search had one that not all of them had. The
 * verdict is only for `strict`, which spares the warnings if every search that had one found a violation.
 */
export function mergedWarnings<R extends Warned>(
  results: readonly R[],
  nameOf: (result: R) => string,
): Required<Warned> {
  const sources = new Map<string, R[]>();
  for (const result of results) {
    for (const warning of result.warnings ?? []) {
      if (sources.has(warning)) sources.get(warning)?.push(result);
      else sources.set(warning, [result]);
    }
  }
  const warnings = [...sources].map(([warning, some]) => {
    if (some.length === results.length) return warning;
    const which = some.length > 1 ? `${some.length} of ${results.length} checks, the first with` : "the check with";
    return `${warning} (In ${which} ${nameOf(some[0])}.)`;
  });
  const isHollow = results.some((result) => refusedWarnings(result).length > 0);
  return { verdict: isHollow ? "holds" : "violated", warnings };
}

/** The warnings that `strict` refuses. A violation is never hollow, so it stays the result. */
export function refusedWarnings({ verdict, warnings = [] }: Warned): readonly string[] {
  return verdict === "violated" ? [] : warnings;
}

/** What `strict: true` does: gives the report back, or throws its warnings. */
export function underStrict<R extends Warned>(report: R, strict: boolean | undefined): R {
  const refused = strict ? refusedWarnings(report) : [];
  if (refused.length === 0) return report;
  const lines = [`\`strict\` refuses ${counted(refused.length, "warning")}:`, ...refused.map(printable)];
  throw new RmcError("warnings", lines.join("\n  "));
}

function abridged(labels: readonly string[], separator: string): string {
  const more = labels.length - LABELS_SHOWN;
  return (more > 1 ? [...labels.slice(0, LABELS_SHOWN), `… ${more} more`] : labels).join(separator);
}
