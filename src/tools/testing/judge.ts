// What the matchers decide, apart from any test runner.

import { RmcError, unknownChoice } from "../../base/errors.ts";
import { isPlainObject, show } from "../../base/show.ts";
import type { PropertyReport, Report, Verdict } from "../../results/reports.ts";
import { counted, plain, printable } from "../../base/text.ts";
import { renderCounterexample, renderReport } from "../../formats/text/report.ts";
import { renderTrace } from "../../formats/text/trace.ts";
import { renderWarnings } from "../../results/warnings.ts";
import type { SimulationReport } from "../simulate/simulate.ts";
import { renderSimulation } from "../../formats/text/simulation.ts";
import { type LogReport, renderLogReport } from "./log.ts";
import type { ImplementationReport } from "./implementation.ts";

type AnyReport = Report | SimulationReport | ImplementationReport | LogReport;

/** A decided verdict, on a whole report or on one property. */
export interface Judgement {
  readonly verdict: Exclude<Verdict, "inconclusive">;
  /** The steps in the shortest counterexample, if there is one. */
  readonly steps: number | undefined;
  readonly describe: () => string;
  /** The report's warnings as text, the first time that it is judged. Otherwise empty. */
  readonly warnings: string;
}

const warned = new WeakSet<AnyReport>();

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
  if ("properties" in report && report.properties.length === 0) {
    throw new RmcError("inconclusive", "No property was checked, so the report shows nothing either way.");
  }
  const describe = (): string => (property?.trace ? renderCounterexample(property, {}) : render(report));
  const warnings = "warnings" in report && !warned.has(report) ? renderWarnings(report.warnings, plain) : "";
  warned.add(report);
  return { verdict, steps: stepsOf(report, property), describe, warnings };
}

function asReport(received: unknown): AnyReport {
  if (isPlainObject(received) && received.schema === 1 && "verdict" in received && "model" in received) {
    return received as unknown as AnyReport;
  }
  const advice = received instanceof Promise ? "Is an `await` missing?" : "Pass what `check` or `checkSync` gives.";
  throw new RmcError("not-a-report", `Expected a report; got ${show(received)}. ${advice}`);
}

function propertyOf(report: AnyReport, id: string): PropertyReport {
  const properties = "properties" in report ? report.properties : [];
  const property = properties.find((each) => each.id === id);
  if (property) return property;
  const checked = properties.map((each) => each.id);
  throw unknownChoice("property", String(id), checked);
}

function stepsOf(report: AnyReport, property: PropertyReport | undefined): number | undefined {
  if ("entries" in report) return report.entries + 1;
  if (!("properties" in report)) return report.divergence?.trace.steps.length;
  const lengths = (property ? [property] : report.properties).flatMap(({ verdict, trace }) =>
    verdict === "violated" && trace ? [trace.steps.length] : [],
  );
  return lengths.length > 0 ? Math.min(...lengths) : undefined;
}

function render(report: AnyReport): string {
  if ("entries" in report) return renderLogReport(report);
  if ("seed" in report) return renderSimulation(report);
  return "properties" in report ? renderReport(report) : renderImplementation(report);
}

function renderImplementation(report: ImplementationReport): string {
  const { verdict, states, transitions, traces, divergence, stoppedBy, pending } = report;
  if (!divergence && stoppedBy) {
    const stop = `The test ${stoppedBy === "max-time" ? "reached maxTime" : "was interrupted"}`;
    if (!pending) return `${stop} after ${counted(traces, "trace")}.`;
    return `${stop} while ${printable(pending.call)} had not returned.\n\n${renderTrace(pending.trace)}`;
  }
  if (!divergence) {
    const agreed = `The implementation agreed on ${counted(transitions, "transition")}, in ${counted(traces, "trace")}.`;
    return verdict === "holds"
      ? agreed
      : `${agreed} The model has more than ${counted(states, "state")}: raise maxStates.`;
  }
  const { trace, reason, shortest, repeatable } = divergence;
  return [
    `✗ The implementation diverges from the model after ${counted(trace.steps.length, "step")}: ${printable(reason)}`,
    renderTrace(trace),
    ...(shortest
      ? []
      : [`A shorter divergence may exist. Raise ${stoppedBy ? "maxTime" : "shrinkRuns"} to look further.`]),
    ...(repeatable !== false
      ? []
      : ["It did not happen again: the implementation varies, or `reset` leaves something behind."]),
  ].join("\n\n");
}
