// The options that choose and bound a search. They mean the same for every command that takes them.

import type { Command } from "commander";
import { RmcError, unknownChoice } from "../base/errors.ts";
import { wholeNumber } from "../base/options.ts";
import { toBytes, toMilliseconds } from "../base/units.ts";
import { commandLine, type FlagValues } from "../formats/text/command.ts";
import { type CheckOptions, MOST_WORKERS } from "../host/check.ts";
import { type Configuration, namesIn } from "../model/configure.ts";
import type { FamilyInfo, ParamValue } from "../model/family.ts";
import { addStrictOption, type StrictFlags } from "./warnings.ts";

const USUAL_MODEL = "contract";

export interface ChoiceFlags {
  readonly fault?: readonly string[];
  readonly preset?: string;
  readonly set?: readonly string[];
}

export interface SearchFlags extends ChoiceFlags, StrictFlags {
  readonly property?: readonly string[];
  readonly liveness?: boolean;
  readonly bail?: boolean;
  readonly workers?: number;
  readonly maxStates?: number;
  readonly maxDepth?: number;
  readonly maxTime?: string;
  readonly maxMemory?: string;
  readonly store?: CheckOptions["store"];
  readonly cache?: boolean;
  readonly symmetry?: boolean;
  readonly checkpoint?: string;
  readonly checkpointEvery?: string;
}

/** The parser for an option that may be repeated. */
export function collect(value: string, earlier: readonly string[] = []): string[] {
  return [...earlier, value];
}

/** The parser for an option that takes a whole number. */
export function countFor(flag: string, least: number, most?: number): (text: string) => number {
  return (text) => countOf(text, flag, least, most);
}

export function addModelArgument(command: Command): Command {
  return command.argument("[model]", "a built-in model, a .ts, .js or .mjs file, or a workflow file", USUAL_MODEL);
}

export function addChoiceOptions(command: Command): Command {
  return command
    .option("--fault <name>", "switch a fault on; repeat it, or use commas", collect)
    .option("--preset <name>", "start from a preset's parameters")
    .option("--set <name=value>", "set a parameter, over the preset; repeat it", collect);
}

/** The argument and the options that pick one model. */
export function addModelOptions(command: Command): Command {
  return addChoiceOptions(addModelArgument(command));
}

export function addCacheOption(command: Command): Command {
  return command.option("--no-cache", "run the model's code for every step: slower, with the same result");
}

export function addPropertyOptions(command: Command): Command {
  return command
    .option("--property <id>", "check only this property; repeat it, or use commas", collect)
    .option("--no-liveness", "leave out the liveness properties");
}

export function addSearchOptions(command: Command): Command {
  addPropertyOptions(command)
    .option("--bail", "stop after the first level with a violation")
    .option(
      "--workers <n>",
      "threads to search on (default: one for each core, as far as memory allows)",
      countFor("--workers", 1, MOST_WORKERS),
    )
    .option("--max-states <n>", "stop before finding more states than this", countFor("--max-states", 1))
    .option("--max-depth <n>", "check only the states within this many steps", countFor("--max-depth", 0))
    .option("--max-time <duration>", "stop after this long, such as 90s")
    .option("--max-memory <size>", "stay within this, such as 4G (default: 80% of what is free)")
    .option("--store <kind>", "exact, or fingerprint for 64 bits a state (default: exact)")
    .option("--no-symmetry", "keep apart the states that differ only by a renaming of t.symmetric values")
    .option("--checkpoint <dir>", "save the search in this folder, and continue from it")
    .option("--checkpoint-every <duration>", "time between saves (default: 60s)");
  return addStrictOption(addCacheOption(command));
}

export function configurationOf(flags: ChoiceFlags, family: FamilyInfo): Configuration {
  const params = Object.fromEntries(
    (flags.set ?? []).map((setting) => parameterOf(splitSetting(setting, "tasks=4"), family)),
  );
  return { preset: flags.preset, params, faults: namesIn(flags.fault ?? [], Object.keys(family.faults ?? {})) };
}

export function checkOptionsOf(flags: SearchFlags, family: FamilyInfo): CheckOptions {
  const { property, liveness, bail, workers, maxStates, maxDepth, store, checkpoint } = flags;
  const read = (text: string | undefined, flag: string, parse = toMilliseconds): number | undefined =>
    text === undefined ? undefined : parse(text, flag);
  return {
    ...configurationOf(flags, family),
    ...{ properties: property, liveness, bail, workers, maxStates, maxDepth, store, checkpoint },
    cache: flags.cache === false ? false : undefined,
    symmetry: flags.symmetry === false ? false : undefined,
    maxTime: read(flags.maxTime, "--max-time"),
    maxMemory: read(flags.maxMemory, "--max-memory", toBytes),
    checkpointEvery: read(flags.checkpointEvery, "--checkpoint-every"),
  };
}

/** The whole number given for a flag. */
export function countOf(text: string, flag: string, least: number, most?: number): number {
  return wholeNumber(flag, numberOf(text) ?? text, least, most);
}

/** The name and the value of a `--set`. The value starts after the first `=`, unless `form` says otherwise. */
export function splitSetting(text: string, example: string, form = /^([^=]+)=(.*)$/s): [name: string, value: string] {
  const match = form.exec(text);
  if (match) return [match[1].trim(), match[2]];
  throw new RmcError("bad-option", `--set needs NAME=VALUE, such as ${example}; got "${text}".`);
}

/** The command that searches the same model by the same means as `flags` did, with `more` flags. */
export function repeatCommand(name: string, model: string, flags: SearchFlags, more: FlagValues): string {
  const { preset, set, fault, store, maxMemory, cache, symmetry } = flags;
  const off = (flag: boolean | undefined): false | undefined => (flag === false ? false : undefined);
  const same = { preset, set, fault, store, maxMemory, cache: off(cache), symmetry: off(symmetry) };
  return commandLine(model === USUAL_MODEL && name !== "verify" ? [name] : [name, model], { ...same, ...more });
}

/** A value that does not parse is passed on as text, and refused with the rest of the configuration. */
export function parameterOf([name, text]: [string, string], { params = {} }: FamilyInfo): [string, ParamValue] {
  if (!Object.hasOwn(params, name)) throw unknownChoice("parameter", name, Object.keys(params));
  if (typeof params[name] === "number") return [name, numberOf(text) ?? text];
  const isBoolean = typeof params[name] === "boolean" && /^(true|false)$/i.test(text);
  return [name, isBoolean ? text.toLowerCase() === "true" : text];
}

/** Takes 1000000, 1_000_000, 1,000,000 and 1e6. */
function numberOf(text: string): number | undefined {
  const isNumber = /^\s*[+-]?(\d+|\d{1,3}([_,]\d{3})+)(\.\d+)?(e[+-]?\d+)?\s*$/i.test(text);
  return isNumber ? Number(text.replace(/[_,]/g, "")) : undefined;
}
