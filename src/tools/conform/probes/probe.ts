import type { MeasuredRuntime } from "../profile.ts";
import type { CaseReport, FindingCode } from "../report.ts";
import type { Trial } from "../trial.ts";

/** One scripted run. `play` records what went wrong on the trial, and gives the summary for when nothing did. */
export interface Case {
  id: string;
  play(trial: Trial): Promise<string>;
}

export const scripted = (id: string, play: Case["play"]): Case => ({ id, play });

/** A case after it has been played. `trial` is what happened in it. */
export interface Played {
  report: CaseReport;
  trial: Trial;
  /** Whether it has this finding, other than as a repeat in the window. */
  has(code: FindingCode): boolean;
}

interface ProbeContext {
  racers: number;
  namedForks: boolean;
  /** Plays a case on a store of its own. */
  play(each: Case): Promise<Played>;
}

export interface Probe {
  id: string;
  /** The id of the contract's property that it tests. */
  property: string;
  /** What it does, for the help. */
  does: string;
  /** False if the verdict is only about the framework's own logic, and says nothing about the store. */
  testsStorage?: false;
  run(stage: ProbeContext): Promise<Played[]>;
  /** The fault of the contract model that behaves like this failed case. */
  explain?(played: Played): string | undefined;
  /** What the cases show about the `runtime` settings of a workflow file, given what earlier probes showed. */
  measure?(played: Played[], earlier: MeasuredRuntime): MeasuredRuntime;
}

/** The `run` of a probe whose cases are known in advance. */
export function playAll(...cases: Case[]): Probe["run"] {
  return (stage) => Promise.all(cases.map(stage.play));
}

export const conforms = (played: Played): boolean => played.report.verdict === "conforms";
