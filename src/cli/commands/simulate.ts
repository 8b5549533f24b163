import { renderSimulation } from "../../formats/text/simulation.ts";
import { loadModel } from "../../tools/catalog.ts";
import { LARGEST_SEED, LONGEST_WALK, takeWalks } from "../../tools/simulate/simulate.ts";
import { type DefineCommand, EXIT } from "../command.ts";
import {
  addModelOptions,
  addPropertyOptions,
  checkOptionsOf,
  countFor,
  repeatCommand,
  type SearchFlags,
} from "../options.ts";
import { addTraceOptions, type FormatFlags, printReport, textOptions } from "../output.ts";
import { interruptible } from "../search.ts";
import { addStrictOption, settleWarnings } from "../warnings.ts";

interface Flags extends SearchFlags, FormatFlags {
  readonly seed?: number;
  readonly walks?: number;
}

export const define: DefineCommand = (command, exit) => {
  command.description(
    "Take seeded random walks through a model. They can find a violation, but never show that none exists.",
  );
  addModelOptions(command)
    .option(
      "--seed <n>",
      "the same seed gives the same walks (default: a random one)",
      countFor("--seed", 0, LARGEST_SEED),
    )
    .option("--walks <n>", "walks to take (default: 1,000, or as many as fit in --max-time)", countFor("--walks", 1))
    .option("--max-depth <n>", "the most steps in one walk (default: 100)", countFor("--max-depth", 0, LONGEST_WALK))
    .option("--max-time <duration>", "stop after this long, such as 90s");
  addPropertyOptions(command).option("--bail", "stop after the first walk with a violation");
  addTraceOptions(addStrictOption(command)).action(async (name: string, flags: Flags) => {
    const family = await loadModel(name);
    const { preset, params, faults, properties, liveness, bail, maxDepth, maxTime } = checkOptionsOf(flags, family);
    const options = { preset, params, faults, properties, liveness, bail, maxDepth, maxTime };
    const { seed, walks } = flags;
    const report = await interruptible((signal) => takeWalks(family, { ...options, seed, walks, signal }));

    const reproduce = ({ id }: { id: string }): string =>
      repeatCommand("simulate", name, flags, { seed: report.seed, walks: report.walks, maxDepth, property: id });
    const text = (): string => renderSimulation(report, { ...textOptions(), command: reproduce });
    await printReport(report, flags.format, { family, source: name }, text);
    settleWarnings(report, flags);
    exit(EXIT[report.verdict]);
  });
};
