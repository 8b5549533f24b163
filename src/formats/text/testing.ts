// The reports of the tools that test real code.

import { counted, plain, printable, type Style } from "../../base/text.ts";
import type { ImplementationReport, LogReport } from "../../results/reports.ts";
import { paragraphs } from "./layout.ts";
import { markOf } from "./report.ts";
import { renderTrace } from "./trace.ts";

export function renderLogReport({ entries, trace, mismatch }: LogReport, style: Style = plain): string {
  const fitted = counted(entries, "entry", "entries");
  if (!mismatch) return `${markOf("holds", style)} The log is a behaviour of the model: ${fitted}.`;
  return [
    `${markOf("violated", style)} Line ${mismatch.line} does not fit the model: ${printable(mismatch.reason)}`,
    ...(entries === 0 ? [] : [`  The ${fitted} before it, as the model ran them:`, renderTrace(trace, style)]),
  ].join("\n\n");
}

export function renderImplementation(report: ImplementationReport): string {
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
  return paragraphs(
    `✗ The implementation diverges from the model after ${counted(trace.steps.length, "step")}: ${printable(reason)}`,
    renderTrace(trace),
    !shortest && `A shorter divergence may exist. Raise ${stoppedBy ? "maxTime" : "shrinkRuns"} to look further.`,
    repeatable === false && "It did not happen again: the implementation varies, or `reset` leaves something behind.",
  );
}
