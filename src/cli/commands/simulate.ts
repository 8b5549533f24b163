import { renderSimulation } from "../../formats/text/simulation.ts";
import { loadModel } from "../../tools/catalog.ts";
import { LARGEST_SEED, LONGEST_WALK, takeWalks } from "../../tools/simulate/simulate.ts";
import { type DefineCommand, EXIT } from "../command.ts";
import { addChoiceOptions, checkOptionsOf, collect, commandLine, countOf, type SearchFlags } from "../options.ts";
import { addTraceOptions, printExport, type TraceFlags, textOptions, traceFormatOf } from "../output.ts";
import { interruptible } from "../search.ts";
import { print, printJson } from "../terminal.ts";
import { addStrictOption, settleWarnings } from "../warnings.ts";

interface Flags extends SearchFlags, TraceFlags {
  readonly seed?: string;
  readonly walks?: string;
}

export const define: DefineCommand = (command, exit) => {
  command
    .description(
      "Take seeded random walks through a model. They can find a violation, but never show that none exists.",
    )
    .argument("[model]", "a built-in model, or a .ts, .js or .mjs file", "contract");
  addChoiceOptions(command)
    .option("--seed <n>", "the same seed gives the same walks (default: a random one)")
    .option("--walks <n>", "how many walks to take (default: 1,000, or as many as fit in --max-time)")
    .option("--max-depth <n>", "the most steps in one walk (default: 100)")
    .option("--max-time <duration>", "stop after this long, such as 90s")
    .option("--property <id>", "check only this property; repeat it, or use commas", collect)
    .option("--no-liveness", "leave out the liveness properties")
    .option("--bail", "stop after the first walk with a violation");
  addTraceOptions(addStrictOption(command)).action(async (name: string, flags: Flags) => {
    const format = traceFormatOf(flags);
    const count = (text: string | undefined, flag: string, least: number, most?: number): number | undefined =>
      text === undefined ? undefined : countOf(text, flag, least, most);
    const walking = {
      seed: count(flags.seed, "--seed", 0, LARGEST_SEED),
      walks: count(flags.walks, "--walks", 1),
      maxDepth: count(flags.maxDepth, "--max-depth", 0, LONGEST_WALK),
    };
    const family = await loadModel(name);
    const { preset, params, faults, properties, liveness, bail, maxTime } = checkOptionsOf(flags, family);
    const options = { preset, params, faults, properties, liveness, bail, maxTime, ...walking };
    const report = await interruptible((signal) => takeWalks(family, { ...options, signal }));

    const again = ["--seed", String(report.seed), "--walks", String(report.walks)];
    if (flags.maxDepth !== undefined) again.push("--max-depth", flags.maxDepth);
    const words = name === "contract" ? ["simulate"] : ["simulate", name];
    const reproduce = ({ id }: { id: string }): string => commandLine(words, flags, [...again, "--property", id]);
    if (format === "text") print(renderSimulation(report, { ...textOptions(), command: reproduce }));
    else if (format === "json") printJson(report);
    else await printExport(report, format, { family, source: name });
    settleWarnings(report, format, flags);
    exit(EXIT[report.verdict]);
  });
};
