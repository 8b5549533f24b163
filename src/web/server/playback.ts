// From a scenario's report to what the page plays.
import { readFileSync } from "node:fs";
import { assignments, counted } from "../../base/text.ts";
import { statesOf } from "../../model/trace.ts";
import type { Report } from "../../results/reports.ts";
import { frameOf, partsOfPlace, type SourceLines } from "../../tools/session/frames.ts";
import type { Playback, PlayedProperty } from "../playback.ts";

/** The lines on each side of a call that go into the page. The rest of a file stays out of an export. */
const CONTEXT = 6;

export function playbackOf(report: Report): Playback {
  const { verdict, complete, states, stoppedBy, params, faults, scenario, warnings } = report;
  const properties = report.properties.map(({ id, verdict, explanation, trace }): PlayedProperty => {
    const before = trace ? statesOf(trace) : [];
    return {
      id,
      verdict,
      explanation,
      frames: trace?.steps.map((step, index) => frameOf(before[index], step)),
      loop: trace?.loop,
    };
  });
  const settings = [...assignments(params), ...faults];
  const searched = complete
    ? `Searched all ${counted(states, "state")}`
    : `The search stopped after ${counted(states, "state")} (${stoppedBy})`;
  const notes = [
    `${searched}${scenario?.bounds.length ? `, with ${scenario.bounds.join(", ")}` : ""}.`,
    ...(settings.length > 0
      ? [`With ${settings.join(", ")}. To change that, start rmc ui with --set or --fault.`]
      : []),
    ...(scenario?.cuts ?? []),
  ];
  const places = properties.flatMap(({ frames = [] }) => frames.flatMap(({ at }) => at ?? []));
  return { verdict, notes, warnings, properties, source: linesAround(new Set(places)) };
}

function linesAround(places: ReadonlySet<string>): SourceLines {
  const source: Record<string, string> = {};
  for (const { file, line } of [...places].map(partsOfPlace)) {
    const first = Math.max(1, line - CONTEXT);
    const lines = readFileSync(file, "utf8")
      .split(/\r?\n/)
      .slice(first - 1, line + CONTEXT);
    for (const [index, text] of lines.entries()) source[`${file}:${first + index}`] = text;
  }
  return source;
}
