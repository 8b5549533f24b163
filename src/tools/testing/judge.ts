// What the matchers decide, apart from any test runner.

import { RmcError, unknownChoice } from "../../base/errors.ts";
import { isA } from "../../base/realms.ts";
import { isPlainObject, show } from "../../base/show.ts";
import { plain } from "../../base/text.ts";
import { renderCounterexample, renderReport } from "../../formats/text/report.ts";
import { renderSimulation } from "../../formats/text/simulation.ts";
import { renderImplementation, renderLogReport } from "../../formats/text/testing.ts";
import { renderWarnings } from "../../formats/text/warnings.ts";
import { type AnyReport, type PropertyReport, upgradedReport, type Verdict } from "../../results/reports.ts";

/** A decided verdict, on a whole report or on one property. */
export interface Judgement {
  readonly verdict: Exclude<Verdict, "inconclusive">;
  /** The steps in the shortest counterexample, if there is one. */
  readonly steps: number | undefined;
  readonly describe: () => string;
  /** The report's warnings as text, the first time that it is judged. Otherwise empty. */
  readonly warnings: string;
}

const warned = new WeakSet<object>();

/** Throws if there is no verdict to give, so that neither an assertion nor its negation can pass. */
export function judge(received: unknown, id: string | undefined): Judgement {
  const report = asReport(received);
  if (id !== undefined && typeof id !== "string") {
    throw new RmcError("bad-option", `A matcher takes the id of one property first; got ${show(id)}.`);
  }
  const property = id === undefined ? undefined : propertyOf(report, id);
  const { verdict } = property ?? report;
  if (verdict === "inconclusive") {
    const subject = id === undefined ? "The report" : `The verdict on ${show(id)}`;
    throw new RmcError(
      "inconclusive",
      `${subject} is inconclusive, so it shows nothing either way.\n\n${render(report)}`,
    );
  }
  if (propertiesOf(report)?.length === 0) {
    throw new RmcError("inconclusive", "No property was checked, so the report shows nothing either way.");
  }
  const describe = (): string => (property?.trace ? renderCounterexample(property, {}) : render(report));
  const warnings =
    report.kind !== "log" && !warned.has(received as object) ? renderWarnings(report.warnings, plain) : "";
  warned.add(received as object);
  return { verdict, steps: stepsOf(report, property), describe, warnings };
}

function asReport(received: unknown): AnyReport {
  if (isPlainObject(received) && received.schema === 1 && "verdict" in received && "model" in received) {
    return upgradedReport(received);
  }
  const advice = isA(received, Promise) ? "Is an `await` missing?" : "Pass what `check` or `checkSync` gives.";
  throw new RmcError("not-a-report", `Expected a report; got ${show(received)}. ${advice}`);
}

function propertyOf(report: AnyReport, id: string): PropertyReport {
  const properties = propertiesOf(report) ?? [];
  const property = properties.find((each) => each.id === id);
  if (property) return property;
  const checked = properties.map((each) => each.id);
  throw unknownChoice("property", String(id), checked);
}

function stepsOf(report: AnyReport, property: PropertyReport | undefined): number | undefined {
  if (report.kind === "log") return report.entries + 1;
  if (report.kind === "implementation") return report.divergence?.trace.steps.length;
  const lengths = (property ? [property] : report.properties).flatMap(({ verdict, trace }) =>
    verdict === "violated" && trace ? [trace.steps.length] : [],
  );
  return lengths.length > 0 ? Math.min(...lengths) : undefined;
}

function render(report: AnyReport): string {
  if (report.kind === "log") return renderLogReport(report);
  if (report.kind === "simulation") return renderSimulation(report);
  return report.kind === "implementation" ? renderImplementation(report) : renderReport(report);
}

function propertiesOf(report: AnyReport): readonly PropertyReport[] | undefined {
  return report.kind === "log" || report.kind === "implementation" ? undefined : report.properties;
}
