// Exports that strain the limits and the syntax of Mermaid and Graphviz.
import { checkSync, system, verify } from "rmc";
import { exportGraph, exportTrace } from "../../src/formats/export.ts";
import { asFamily, configure } from "../../src/model/configure.ts";
import { renderSequence } from "../../src/tools/workflow/mermaid.ts";

export const AWKWARD = [
  ...['a"b', "end", "x\\n", "<b>&amp;", "direction LR", "direction\u00a0TB", "`q`", "%%{init}%%", "fa:fa-car", "$$x$$"],
  ...["style s0 fill:#f00;", "日本語 😀", "click s0 call f()", "accTitle: a", "**a** _b_", "a;b#c", "wrap: x", "|a|"],
  ...["a\u001b[2J\u202e\n\0", "\ud800", "ﬂ°ß¶", "www.example.com", "1) a", "$${$$", "\\"],
];

/** A run that takes a step with each label, into the state that `stateAt` gives. */
function chain(labels, stateAt) {
  const next = ({ n }) => (n < labels.length ? [[labels[n], { n: n + 1, ...stateAt(n + 1) }]] : []);
  return system({ init: { n: 0, ...stateAt(0) }, next }).invariant("short", ({ n }) => n < labels.length);
}

const fields = (count, value) => Object.fromEntries(Array.from({ length: count }, (_, at) => [`field${at}`, value]));

export const RUNS = {
  "awkward names": chain(AWKWARD, (n) => ({ said: AWKWARD[n - 1] ?? "" })),
  "a long trace": chain(Array(400).fill("step"), (n) => fields(12, n)),
  "huge labels": chain(
    ["y", "😀", "&", "\\"].map((character) => character.repeat(20_000)),
    (n) => ({ huge: `${n}`.repeat(20_000), ...fields(30, ["y", "😀", "&", '"', "<"][n].repeat(150)) }),
  ),
};

const subjectOf = (model) => ({ model, faults: [], params: {} });

export function traceOf(name, format) {
  const [{ trace }] = checkSync(RUNS[name]).properties;
  return exportTrace({ ...subjectOf(AWKWARD.join("") + "t".repeat(60_000)), trace }, format, true);
}

export const graphOf = (model) => exportGraph(configure(asFamily(model)).definition, subjectOf("graph"));

/** A model with `states` states, and `steps` steps out of each. */
export function tangle(states, steps) {
  const next = (n) => Array.from({ length: steps }, (_, step) => [`jump(${step})`, (n * 7 + step * step + 1) % states]);
  return system({ init: 0, next });
}

/** The sequence diagram of a step with this id that fires twice. Its story is told `times` over. */
export async function sequenceOf(id, times = 1) {
  const report = await verify({ steps: [{ id, approval: true }] }, { workers: 1 });
  const [{ trace, ...property }] = report.properties.filter(({ verdict }) => verdict === "violated");
  return renderSequence(report, { ...property, trace: { ...trace, steps: Array(times).fill(trace.steps).flat() } });
}
