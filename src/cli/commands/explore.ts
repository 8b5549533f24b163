import { renderReport } from "../../formats/text/report.ts";
import type { PropertyReport } from "../../results/reports.ts";
import type { Timings } from "../../results/timings.ts";
import { loadModel } from "../../tools/catalog.ts";
import { type DefineCommand, EXIT } from "../command.ts";
import { addModelOptions, addSearchOptions, checkOptionsOf, repeatCommand, type SearchFlags } from "../options.ts";
import { addTraceOptions, type FormatFlags, printReport, textOptions } from "../output.ts";
import { watchedCheck } from "../search.ts";
import { settleWarnings } from "../warnings.ts";

/** Up to this many states, the kind of store makes no difference to whether a search fits in memory. */
const SMALL_SEARCH = 1_000_000;

export const define: DefineCommand = (command, exit) => {
  command.description("Search every state of a model, and give each broken property a shortest counterexample.");
  addTraceOptions(addSearchOptions(addModelOptions(command)));
  command.option("--timings", "say where the time went, and how often the cache answered each action and property");
  command.action(async (name: string, flags: SearchFlags & FormatFlags & { readonly timings?: boolean }) => {
    const family = await loadModel(name);
    const measured: Timings[] = [];
    const onTimings = flags.timings ? (timings: Timings): unknown => measured.push(timings) : undefined;
    const report = await watchedCheck(family, { ...checkOptionsOf(flags, family), onTimings });
    const { maxStates, maxDepth } = flags;
    const store = report.states > SMALL_SEARCH || flags.maxMemory ? flags.store : undefined;
    const limits = { store, maxStates, maxDepth };
    const reproduce = ({ id, kind }: PropertyReport): string =>
      repeatCommand("explore", name, flags, { ...limits, property: id, bail: kind === "invariant" || undefined });
    const text = (): string => renderReport(report, { ...textOptions(), command: reproduce });
    await printReport(report, flags.format, { family, source: name }, text);
    for (const timings of measured) {
      const { renderTimings } = await import("../../formats/text/timings.ts");
      process.stderr.write(`\n${renderTimings(timings)}\n`);
    }
    settleWarnings(report, flags);
    exit(EXIT[report.verdict]);
  });
};
