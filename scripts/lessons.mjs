// Records every run of the handlers in examples/lessons, for the lessons on real code.
//
//   node --import ./scripts/typescript.mjs scripts/lessons.mjs          write the recordings
//   node --import ./scripts/typescript.mjs scripts/lessons.mjs check    fail if they are out of date
import { readdirSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { configure } from "../src/model/configure.ts";
import { withStepper } from "../src/model/not-ready.ts";
import { explanationOf, settles } from "../src/model/run/properties.ts";
import { labelledSuccessors, stateGraph } from "../src/model/run/state-graph.ts";
import { loadModel } from "../src/tools/catalog.ts";
import { frameOf } from "../src/tools/session/frames.ts";
import { root } from "./project.mjs";

const OUTPUT = join(root, "src/tools/session/lessons/recordings.ts");
process.chdir(join(root, "examples/lessons"));

function sourceOf(file, name) {
  const lines = readFileSync(file, "utf8").split("\n");
  const first = lines.findIndex((line) => line.startsWith(`async function ${name}(`));
  const own = lines.slice(first, lines.indexOf("}", first) + 1);
  return Object.fromEntries(own.map((line, index) => [`${file}:${first + index + 1}`, line]));
}

function graphOf(stepper, properties) {
  const graph = stateGraph(stepper, { maxStates: 300 });
  if (!graph.complete) throw new Error("A lesson has too many states to record.");
  const frames = new Map();
  const moments = graph.states.map((state) => {
    const moves = labelledSuccessors(stepper, state).map((move) => {
      const frame = JSON.stringify(frameOf(state, { ...move, text: stepper.say(state, move) }));
      if (!frames.has(frame)) frames.set(frame, frames.size);
      return [move.label, graph.numberOf(move.state), frames.get(frame)];
    });
    const broken = properties
      .filter((property) => settles(stepper, property, state))
      .map((property) => [property.id, explanationOf(stepper, property, [state])]);
    return { moves, ...(broken.length > 0 && { broken: Object.fromEntries(broken) }) };
  });
  return { moments, frames: [...frames.keys()].map((frame) => JSON.parse(frame)) };
}

const recordings = {};
for (const file of readdirSync(".").sort()) {
  const family = await loadModel(`./${file}`);
  const recording = { properties: [], handlers: {} };
  for (const handler of family.about.handler.choices) {
    const { definition } = configure(family, { params: { handler } });
    const properties = definition.properties.filter(({ id }) => id !== "NO-THROW");
    const graph = await withStepper(definition, (stepper) => graphOf(stepper, properties));
    recording.properties = properties.map(({ id }) => id);
    recording.handlers[handler] = { source: sourceOf(file, handler), ...graph };
  }
  recordings[family.name] = recording;
}

const text = `// Written by scripts/lessons.mjs, from examples/lessons.
import type { RecordedGraph } from "../recording.ts";

export const RECORDINGS: Readonly<Record<string, RecordedGraph>> = {
${Object.entries(recordings)
  .map(([name, recording]) => `  "${name}": ${JSON.stringify(recording)},\n`)
  .join("")}};
`;
if (process.argv[2] !== "check") writeFileSync(OUTPUT, text);
else if (readFileSync(OUTPUT, "utf8") !== text) {
  console.error("The lessons' recordings are out of date. Run scripts/lessons.mjs, as its first lines say.");
  process.exit(1);
}
