// The options that choose and bound a search. They mean the same for every command that takes them.

import type { Command } from "commander";
import { RmcError, unknownChoice } from "../base/errors.ts";
import { wholeNumber } from "../base/options.ts";
import { shellWord } from "../base/text.ts";
import { toBytes, toMilliseconds } from "../base/units.ts";
import { type CheckOptions, MOST_WORKERS } from "../host/check.ts";
import { type Configuration, namesIn } from "../model/configure.ts";
import type { FamilyInfo, ParamValue } from "../model/family.ts";
import { addStrictOption, type StrictFlags } from "./warnings.ts";

export interface ChoiceFlags {
  readonly fault?: readonly string[];
  readonly preset?: string;
  readonly set?: readonly string[];
}

export interface SearchFlags extends ChoiceFlags, StrictFlags {
  readonly property?: readonly string[];
  readonly liveness?: boolean;
  readonly bail?: boolean;
  readonly workers?: string;
  readonly maxStates?: string;
  readonly maxDepth?: string;
  readonly maxTime?: string;
  readonly maxMemory?: string;
  readonly store?: string;
  readonly cache?: boolean;
  readonly checkpoint?: string;
  readonly checkpointEvery?: string;
}

/** The parser for an option that may be repeated. */
export function collect(value: string, earlier: readonly string[] = []): string[] {
  return [...earlier, value];
}

export function addChoiceOptions(command: Command): Command {
  return command
    .option("--fault <name>", "switch a fault on; repeat it, or use commas", collect)
    .option("--preset <name>", "start from a preset's parameters")
    .option("--set <name=value>", "set a parameter, over the preset; repeat it", collect);
}

export function addCacheOption(command: Command): Command {
  return command.option("--no-cache", "run the model's code for every step: slower, with the same result");
}

export function addSearchOptions(command: Command): Command {
  command
    .option("--property <id>", "check only this property; repeat it, or use commas", collect)
    .option("--no-liveness", "leave out the liveness properties")
    .option("--bail", "stop after the first level with a violation")
    .option("--workers <n>", "threads to search on (default: one for each core)")
    .option("--max-states <n>", "stop before finding more states than this")
    .option("--max-depth <n>", "check only the states within this many steps")
    .option("--max-time <duration>", "stop after this long, such as 90s")
    .option("--max-memory <size>", "stay within this, such as 4G (default: 80% of what is free)")
    .option("--store <kind>", "exact, or fingerprint for 64 bits a state (default: exact)")
    .option("--checkpoint <dir>", "save the search in this folder, and continue from it")
    .option("--checkpoint-every <duration>", "time between saves (default: 60s)");
  return addStrictOption(addCacheOption(command));
}

export function configurationOf(flags: ChoiceFlags, family: FamilyInfo): Configuration {
  const params = Object.fromEntries((flags.set ?? []).map((setting) => parameterOf(setting, family)));
  return { preset: flags.preset, params, faults: namesIn(flags.fault ?? [], Object.keys(family.faults ?? {})) };
}

export function checkOptionsOf(flags: SearchFlags, family: FamilyInfo): CheckOptions {
  const given = <T>(text: string | undefined, read: (text: string) => T): T | undefined =>
    text === undefined ? undefined : read(text);
  return {
    ...configurationOf(flags, family),
    properties: flags.property,
    liveness: flags.liveness,
    bail: flags.bail,
    workers: given(flags.workers, (text) => countOf(text, "--workers", 1, MOST_WORKERS)),
    maxStates: given(flags.maxStates, (text) => countOf(text, "--max-states", 1)),
    maxDepth: given(flags.maxDepth, (text) => countOf(text, "--max-depth", 0)),
    maxTime: given(flags.maxTime, (text) => toMilliseconds(text, "--max-time")),
    maxMemory: given(flags.maxMemory, (text) => toBytes(text, "--max-memory")),
    store: flags.store as CheckOptions["store"],
    cache: flags.cache === false ? false : undefined,
    checkpoint: flags.checkpoint,
    checkpointEvery: given(flags.checkpointEvery, (text) => toMilliseconds(text, "--checkpoint-every")),
  };
}

/** The whole number given for a flag. */
export function countOf(text: string, flag: string, least: number, most = Number.MAX_SAFE_INTEGER): number {
  return wholeNumber(flag, numberOf(text) ?? text, least, most);
}

/** The command that repeats a choice of model, such as `rmc explore --fault a`. `words` come first, `more` last. */
export function commandLine(words: readonly string[], flags: ChoiceFlags, more: readonly string[] = []): string {
  const choices = [
    ...(flags.preset === undefined ? [] : ["--preset", flags.preset]),
    ...(flags.set ?? []).flatMap((setting) => ["--set", setting]),
    ...(flags.fault ?? []).flatMap((fault) => ["--fault", fault]),
  ];
  return ["rmc", ...words, ...choices, ...more].map(shellWord).join(" ");
}

/** A value that does not parse is passed on as text, and refused with the rest of the configuration. */
function parameterOf(setting: string, { params = {} }: FamilyInfo): [string, ParamValue] {
  const match = /^([^=]+)=(.*)$/s.exec(setting);
  if (!match) throw new RmcError("bad-option", `--set needs NAME=VALUE, such as tasks=4; got "${setting}".`);
  const [name, text] = [match[1].trim(), match[2]];
  if (!Object.hasOwn(params, name)) throw unknownChoice("parameter", name, Object.keys(params));
  if (typeof params[name] === "number") return [name, numberOf(text) ?? text];
  const isBoolean = typeof params[name] === "boolean" && /^(true|false)$/i.test(text);
  return [name, isBoolean ? text.toLowerCase() === "true" : text];
}

/** Takes 1000000, 1_000_000, 1,000,000 and 1e6. */
function numberOf(text: string): number | undefined {
  const isNumber = /^\s*[+-]?(\d+|\d{1,3}([_,]\d{3})+)(\.\d+)?(e\d+)?\s*$/i.test(text);
  return isNumber ? Number(text.replace(/[_,]/g, "")) : undefined;
}
