// A report as a person reads it: one line a probe, then the story of each that did not conform.

import { assignments, counted, printable, type Style } from "../../base/text.ts";
import { padded, paragraphs, widest } from "../../formats/text/layout.ts";
import type { VerdictChange } from "./baseline.ts";
import { STEPS } from "./protocol.ts";
import {
  type CaseReport,
  type ConformReport,
  type Event,
  type ProbeReport,
  type ProbeVerdict,
  VERDICTS,
} from "./report.ts";

const MARKS: Record<ProbeVerdict, [mark: string, colour: keyof Style]> = {
  conforms: ["✓", "green"],
  violates: ["✗", "red"],
  documented: ["≈", "yellow"],
  window: ["≈", "yellow"],
  unsupported: ["–", "dim"],
  error: ["!", "red"],
};

const STDERR_LINES = 20;

const hasFailed = ({ verdict }: { verdict: ProbeVerdict }) => verdict !== "conforms" && verdict !== "unsupported";

/** `verbose` tells the story of every case, with every point that it passed. */
export function renderConformReport(report: ConformReport, style: Style, verbose: boolean): string {
  const told = new Set<string>();
  // An adapter that broke down once has the same error under every probe.
  const isNews = ({ cases, stderr, summary }: ProbeReport) =>
    cases.length > 0 || (stderr !== undefined && !told.has(summary) && told.add(summary));
  const stories = report.probes
    .filter((probe) => (verbose || hasFailed(probe)) && isNews(probe))
    .map((probe) => story(probe, style, verbose));
  const notes = report.notes.map((note) => `Note: ${printable(note)}`);
  if (report.probes.some((probe) => probe.adapterStorage)) {
    notes.unshift("* Depends on storage that the adapter owns: the framework only hands over a snapshot.");
  }
  const overview = report.probes.map((probe) => row(probe, style));
  return paragraphs(heading(report, style), ...stories, overview, notes, tally(report, style));
}

export function renderChanges(changes: readonly VerdictChange[], file: string, style: Style): string {
  if (changes.length === 0) return style.green(`Every verdict is as in ${printable(file)}.`);
  const lines = changes.map(({ id, was, now }) => `  ${id}: ${was ?? "not in the baseline"} → ${now}`);
  return [style.red(`${counted(changes.length, "verdict")} changed from ${printable(file)}:`), ...lines].join("\n");
}

function heading({ framework, versions, store, settings, faults }: ConformReport, style: Style): string[] {
  const setup = [`store: ${store}`, ...assignments(settings), ...faults.map((fault) => `fault: ${fault}`)];
  const releases = Object.entries(versions).map((entry) => entry.join(" "));
  const packages = printable(releases.join(", "));
  return [`${style.bold(printable(framework))}  ${printable(setup.join(", "))}`, packages && style.dim(packages)];
}

function row({ id, property, verdict, summary, adapterStorage }: ProbeReport, style: Style): string {
  const [mark, colour] = MARKS[verdict];
  const word = `${verdict}${adapterStorage && verdict !== "unsupported" ? "*" : ""}`;
  const brief = printable(summary.split("\n")[0]);
  return `${style[colour](mark)} ${id.padEnd(20)}${property.padEnd(5)}${style[colour](word.padEnd(12))} ${brief}`;
}

function tally({ probes }: ConformReport, style: Style): string {
  const count = (wanted: ProbeVerdict) => probes.filter(({ verdict }) => verdict === wanted).length;
  const parts = VERDICTS.filter((verdict) => count(verdict) > 0).map((verdict) => `${verdict} ${count(verdict)}`);
  return style.bold(`${counted(probes.length, "probe")}: ${parts.join(", ")}`);
}

function story(probe: ProbeReport, style: Style, verbose: boolean): string[] {
  const [mark, colour] = MARKS[probe.verdict];
  const field = (name: string, value: string) => `  ${style.dim(name.padEnd(8))}${printable(value)}`;
  const telling = probe.cases.find(({ verdict }) => verdict === probe.verdict);
  const shown = probe.cases.filter((each) => verbose || each === telling);
  const lines = [`${style[colour](`${mark} ${probe.id}`)}  ${style.bold(printable(probe.summary))}`];
  for (const each of shown) {
    if (probe.cases.length > 1) lines.push(field("case", verbose ? `${each.id}: ${each.verdict}` : each.id));
    for (const line of timeline(each, verbose)) lines.push(`    ${printable(line)}`);
    lines.push(field("ledger", ledger(each)));
  }
  for (const each of probe.cases.filter((other) => hasFailed(other) && !shown.includes(other))) {
    lines.push(field("also", `${each.id}: ${each.summary.split("\n")[0]} (${each.verdict})`));
  }
  if (probe.stderr !== undefined) {
    const tail = (probe.stderr || "(nothing)").split("\n").slice(-STDERR_LINES);
    lines.push(...tail.map((line, index) => field(index === 0 ? "stderr" : "", line.slice(0, 500))));
  }
  if (probe.documented) lines.push(field("docs", probe.documented.says), field("", probe.documented.url));
  if (probe.fault) lines.push(field("model", `rmc explore --fault ${probe.fault}`));
  return [...lines, field("again", probe.command)];
}

/** One line for each stretch in which a single process acts. */
function timeline({ timeline: events, findings }: CaseReport, verbose: boolean): string[] {
  const telling = findings.flatMap(({ code }) => {
    if (code === "consumed-twice") return ["pay:answered"];
    return code.startsWith("reentered:") ? [`${code.split(":")[1]}:enter`] : [];
  });
  const labels = new Map<number, string>();
  const stretches: { process: number; phrases: string[] }[] = [];
  for (const event of events) {
    const { process, op, kind, detail } = event;
    if (kind === "request") labels.set(process, `process ${process}  ${op} ${detail}`.trimEnd());
    if (kind === "request" || (kind === "point" && !verbose && !telling.includes(detail))) continue;
    if (stretches.at(-1)?.process !== process) stretches.push({ process, phrases: [] });
    stretches.at(-1)?.phrases.push(phrase(event));
  }
  const width = widest([...labels.values()]);
  return stretches.map(({ process, phrases }) => `${padded(labels.get(process) ?? "", width)}  ${phrases.join(" → ")}`);
}

function phrase({ kind, detail }: Event): string {
  if (kind === "effect") return `fires ${detail}`;
  if (kind === "killed") return `KILLED at ${detail}`;
  if (kind === "held" || kind === "frozen") return `${kind} at ${detail}`;
  return kind === "released" ? kind : detail;
}

/** "quote ×1, pay A ×2, notify A ×1". */
function ledger({ ledger: firings }: CaseReport): string {
  return STEPS.flatMap((step) => {
    const values = firings.filter((firing) => firing.step === step).map((firing) => firing.value);
    const count = (value: string | null) => values.filter((other) => other === value).length;
    if (values.length === 0) return [`${step} ×0`];
    return [...new Set(values)].map((value) => `${step}${value === null ? "" : ` ${value}`} ×${count(value)}`);
  }).join(", ");
}
