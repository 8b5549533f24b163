import { BUILT_IN_NAMES } from "../../../models/index.ts";
import { RmcError } from "../../base/errors.ts";
import { commandLine } from "../../formats/text/command.ts";
import { configure } from "../../model/configure.ts";
import type { FamilyInfo, ModelSource } from "../../model/family.ts";
import { checklistFor } from "../../search/checklist.ts";
import { searchConfig } from "../../search/options.ts";
import { loadModel } from "../../tools/catalog.ts";
import { type Bounds, NOT_RUN, type OnResult, type SweepCell } from "../../tools/sweep/cell.ts";
import { sweepCsv } from "../../tools/sweep/csv.ts";
import { expandRanges, gridOf, type Ranges } from "../../tools/sweep/grid.ts";
import { sweepHere } from "../../tools/sweep/pool.ts";
import { type Breach, summarise } from "../../tools/sweep/summary.ts";
import { describeErrors, renderSweep, sweepWarnings } from "../../tools/sweep/text.ts";
import { type DefineCommand, EXIT } from "../command.ts";
import {
  addModelArgument,
  addSearchOptions,
  checkOptionsOf,
  collect,
  countOf,
  parameterOf,
  repeatCommand,
  type SearchFlags,
  splitSetting,
} from "../options.ts";
import { addFormatOptions, type FormatFlags } from "../output.ts";
import { sweepProgress } from "../progress.ts";
import { interruptible } from "../search.ts";
import { print, printJson, styleFor } from "../terminal.ts";
import { settleWarnings } from "../warnings.ts";

interface SweepFlags extends SearchFlags, FormatFlags {
  readonly combine: string;
  readonly redis?: string;
}

const FORMATS = ["text", "json", "csv"];

export const define: DefineCommand = (command, exit) => {
  addModelArgument(command)
    .description("Check a grid of parameters and combinations of faults, on this machine or on many.")
    .option("--set <name=values>", "a parameter's values, such as tasks=2..5 or crashes=0,2; repeat it", collect)
    .option("--preset <name>", "take the other parameters from a preset")
    .option("--fault <name>", "a fault to combine; repeat it, or use commas (default: all)", collect)
    .option("--combine <n>", "the most faults in one check", "2")
    .option("--redis <url>", "queue the checks for `rmc worker`, such as at redis://localhost:6379");
  addFormatOptions(addSearchOptions(command), FORMATS);
  for (const option of command.options) if (option.long?.startsWith("--checkpoint")) option.hideHelp();

  command.action(async (name: string, flags: SweepFlags) => {
    refuseMisplaced(flags);
    const family = await loadModel(name);
    const options = checkOptionsOf({ ...flags, set: [] }, family);
    const {
      preset,
      faults = [],
      properties,
      liveness,
      bail,
      maxStates,
      maxDepth,
      maxTime,
      store,
      cache,
      symmetry,
    } = options;
    const bounds: Bounds = { properties, liveness, bail, maxStates, maxDepth, maxTime, store, cache, symmetry };
    const ranges = rangesOf(flags.set ?? [], family);
    const grid = gridOf(family, { preset, ranges, faults, combine: countOf(flags.combine, "--combine", 0) });
    // A mistake in the options is refused here, once, instead of in every cell.
    const { maxMemory: bytes } = searchConfig({ ...bounds, maxMemory: options.maxMemory });
    checklistFor(configure(family, grid.choices[0]).definition, bounds);

    const cells = grid.choices.map((choice): SweepCell => ({ ...choice, ...NOT_RUN }));
    const progress = sweepProgress(cells.length, flags.redis && workerHint(name));
    const onResult: OnResult = (index, result) => {
      cells[index] = { ...grid.choices[index], ...result };
      progress.update();
    };
    await interruptible(async (signal) => {
      const assignment = { choices: grid.choices, bounds, signal, onResult };
      if (flags.redis !== undefined) {
        const { sweepOnQueue } = await import("../../tools/sweep/queue/coordinator.ts");
        return sweepOnQueue(flags.redis, name, family, assignment);
      }
      return sweepHere(family.source as ModelSource, assignment, { threads: options.workers, bytes });
    }).finally(() => progress.finish());

    const sweep = summarise(family.name, grid, cells);
    const explore = ({ property, params, faults: fault }: Breach): string => {
      const set = Object.keys(ranges).map((parameter) => `${parameter}=${params[parameter]}`);
      const limits = { maxStates, maxDepth, maxTime: flags.maxTime, bail };
      return repeatCommand("explore", name, { ...flags, set, fault }, { ...limits, property });
    };
    if (flags.format === "json") printJson(sweep);
    else print(flags.format === "csv" ? sweepCsv(sweep) : renderSweep(sweep, styleFor(process.stdout), explore));
    const errors = describeErrors(sweep);
    settleWarnings(sweepWarnings(sweep), errors ? { format: flags.format } : flags);
    if (errors) throw new RmcError("check-failed", errors);
    if (cells.some(({ stoppedBy }) => stoppedBy !== undefined && stoppedBy !== "bail")) exit(EXIT.inconclusive);
  });
};

function workerHint(name: string): string {
  const words = BUILT_IN_NAMES.includes(name) ? ["worker"] : ["worker", name];
  return `Waiting for results. To add a worker, run: ${commandLine(words, { redis: "URL" })}`;
}

/** A later `--set` of a parameter replaces an earlier one. Numbers and booleans are put in order. */
function rangesOf(settings: readonly string[], family: FamilyInfo): Ranges {
  const entries = settings.map((setting) => {
    const [name, list] = splitSetting(setting, "tasks=2..5");
    const values = [...new Set(expandRanges(list).map((text) => parameterOf([name, text], family)[1]))];
    return [name, typeof family.params?.[name] === "string" ? values : values.sort((a, b) => Number(a) - Number(b))];
  });
  return Object.fromEntries(entries);
}

function refuseMisplaced({ checkpoint, checkpointEvery, redis, workers, maxMemory }: SweepFlags): void {
  if ((checkpoint ?? checkpointEvery) !== undefined) {
    throw new RmcError("bad-option", "A sweep has no --checkpoint. With --redis, it goes on from where it stopped.");
  }
  if (redis !== undefined && (workers ?? maxMemory) !== undefined) {
    throw new RmcError("bad-option", "With --redis, give --workers and --max-memory to each `rmc worker` instead.");
  }
}
