// The oracle: what the ledger and the timeline of a trial must look like.
import { type AdapterStep, type Citation, STEPS } from "./protocol.ts";
import type { Breakage, CaseReport } from "./report.ts";
import { ANSWER, type Trial } from "./trial.ts";

/** Checks that `quote` fired once, the other steps once for each of `answers`, and that no recorded step ran again. */
export function audit(trial: Trial, answers: readonly string[] = [ANSWER]): void {
  for (const step of STEPS) auditStep(trial, step, step === "quote" ? [] : answers);
  if (!trial.strike) return;
  const { at, recorded } = trial.strike;
  const later = trial.timeline.slice(at);
  for (const step of recorded) {
    if (later.some(({ kind, detail }) => kind === "point" && detail === `${step}:enter`)) {
      trial.find(`reentered:${step}`, `${step} ran again although the run had moved past it`);
    }
  }
  if (recorded.includes("pay") && later.some(({ kind, detail }) => kind === "result" && detail === "parked")) {
    trial.find("asked-again", "the run asked again for an answer that it had already used");
  }
}

function auditStep(trial: Trial, step: AdapterStep, answers: readonly string[]): void {
  const values = trial.ledger.filter((firing) => firing.step === step).map((firing) => firing.value);
  const due = Math.max(1, answers.length);
  const fired = ["never fired", "fired once", "fired twice"][values.length] ?? `fired ${values.length} times`;
  const message = `${step} ${fired}${due > 1 ? ` for ${due} branches` : ""}`;
  const has = (code: string) => trial.findings.some((finding) => finding.code === code);
  const inWindow = trial.strike?.window === step && values.length === due + 1;

  if (values.length > due)
    trial.findings.push({ code: `repeated:${step}`, message, ...(inWindow && { window: true }) });
  if (values.length < due && !has("stuck")) trial.find(`missing:${step}`, message);
  if (answers.length === 0 || has("wrong-answer")) return;
  const tally = (list: readonly unknown[], answer: string) => list.filter((value) => value === answer).length;
  const isUnserved = values.length >= due && answers.some((answer) => tally(values, answer) < tally(answers, answer));
  if (isUnserved || values.some((value) => value === null || !answers.includes(value))) {
    const served = values.map((value) => value ?? "nothing").join(", ");
    trial.find("wrong-answer", `${step} was answered ${answers.join(", ")} but fired with ${served}`);
  }
}

/** Checks that only one process took the answer. */
export function auditConsumption(trial: Trial): void {
  const takers = trial.calls.filter((call) => call.places.includes("pay:answered")).length;
  if (takers > 1) trial.find("consumed-twice", `${takers} processes took the one answer`);
}

/** The verdict on a case's findings. The adapter's citations excuse them only if they cover every one. */
export function verdictOn(
  findings: readonly Breakage[],
  citations: readonly Citation[],
): Pick<CaseReport, "verdict" | "documented"> {
  const avoidable = findings.filter((finding) => !finding.window);
  if (avoidable.length === 0) return { verdict: findings.length > 0 ? "window" : "conforms" };
  const citation = citations.find((entry) => avoidable.every(({ code }) => entry.findings.includes(code)));
  if (!citation) return { verdict: "violates" };
  return { verdict: "documented", documented: { says: citation.says, url: citation.url } };
}

/** The findings in a sentence. It leaves out re-entry of a step whose effect is said to repeat. */
export function summarize(findings: readonly Breakage[]): string {
  const codes = findings.map((finding) => finding.code as string);
  const isImplied = (code: string) =>
    (code.startsWith("reentered:") && codes.includes(code.replace("reentered", "repeated"))) ||
    (code === "consumed-twice" && codes.includes("repeated:pay"));
  return findings
    .filter((finding) => !isImplied(finding.code))
    .map((finding) => (finding.window ? `${finding.message}: it had fired, but was not yet recorded` : finding.message))
    .join("; ");
}
