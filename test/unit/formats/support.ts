import { readFileSync } from "node:fs";
import { labelOf } from "../../../src/base/show.ts";
import { instanceFor } from "../../../src/cli/recordings.ts";
import { readRecording } from "../../../src/formats/read.ts";
import { rerun } from "../../../src/formats/rerun.ts";
import { asFamily } from "../../../src/model/configure.ts";

export const fixture = (name) => readFileSync(new URL(`fixtures/${name}`, import.meta.url), "utf8");

/** Replays a file's first trace, and adds the labels of its steps and the ids that it breaks. */
export function replayed(subject, text, given = {}) {
  const recording = readRecording(text);
  const result = rerun(instanceFor(asFamily(subject), recording, given).definition, recording.traces[0]);
  return { ...result, labels: result.trace.steps.map(labelOf), broken: result.violations.map(({ id }) => id) };
}

/** ITF of some states, in which every number is written as ITF asks. */
export function itf(states, more = {}) {
  const exact = (_, value) => (typeof value === "number" ? { "#bigint": String(value) } : value);
  return JSON.stringify({
    vars: Object.keys(states.at(-1)),
    states: JSON.parse(JSON.stringify(states, exact)),
    ...more,
  });
}

export const variant = (tag, value = { "#tup": [] }) => ({ tag, value });
