// Finds the file and the model behind `rmc replay`.
import { existsSync } from "node:fs";
import { dirname, extname, join } from "node:path";
import { BUILT_IN_NAMES } from "../../models/index.ts";
import { RmcError } from "../base/errors.ts";
import { show } from "../base/show.ts";
import { unqualified } from "../formats/itf/variables.ts";
import { shellWord } from "../formats/text/command.ts";
import type { Recording } from "../formats/trace/recording.ts";
import { type Configuration, configure, type Instance } from "../model/configure.ts";
import type { Checkable, FamilyInfo, Params } from "../model/family.ts";
import { ModelError } from "../model/model-error.ts";

export const LOG_EXTENSIONS = [".jsonl", ".ndjson", ".log"];

export function isNamedAsLog(file: string): boolean {
  return LOG_EXTENSIONS.includes(extname(file).toLowerCase());
}

/**
 * The built-in model that a recording names. A trace is data and may come from anyone, so a file that it names is only
 * ever offered to the user. `typed` are the arguments of the `rmc` command that asked for `file`.
 */
export function builtInFor({ model, source }: Recording, file: string, typed: readonly string[]): string {
  const name = source ?? model;
  if (name !== undefined && BUILT_IN_NAMES.includes(name)) return name;
  const refuse = (problem: string, advice = "Name the model", word = "MODEL"): RmcError => {
    const command = ["rmc", ...typed, word].map(shellWord).join(" ");
    return new RmcError("unknown-model", `${problem}\n${advice}: ${command}`);
  };
  if (source === undefined) {
    if (model === undefined) throw refuse("The trace does not say which model it belongs to.");
    throw refuse(`The trace is of the model ${show(model)}, and does not say which file holds it.`);
  }
  const problem = `The trace says that its model is in ${show(source)}, but rmc runs a file only if you name it.`;
  const path = pathToOffer(source, file);
  throw path === undefined ? refuse(problem) : refuse(problem, "If you trust that file, run", path);
}

/** Where a file is, here or beside the trace, if its name is safe to paste into any shell and is not read as a flag. */
function pathToOffer(source: string, file: string): string | undefined {
  if (!/^(?!\/\/)[\p{L}\p{M}\p{N} _.,+@/-]+$/u.test(source)) return undefined;
  const path = [source, join(dirname(file), source)].find(existsSync);
  return path !== undefined && /^[-@]/.test(path) ? `./${path}` : path;
}

/** The model as the recording configured it, except where `given` says otherwise. */
export function instanceFor(family: Checkable & FamilyInfo, recording: Recording, given: Configuration): Instance {
  const stored = recording.params ?? constantsFor(family, recording);
  const recorded = family.paramsOfTrace?.(stored) ?? stored;
  const params = { ...(given.preset === undefined ? recorded : {}), ...given.params };
  const faults = given.faults?.length ? given.faults : recording.faults;
  try {
    return configure(family, { preset: given.preset, params, faults });
  } catch (error) {
    if (!(error instanceof RmcError) || error instanceof ModelError) throw error;
    // If the flags are wrong by themselves, this throws the error that says so.
    configure(family, given);
    if (recording.model === undefined) {
      throw new RmcError("foreign-trace", `The trace's constants do not suit the model. ${error.message}`);
    }
    const isOwn = recording.model === family.name;
    const whose = isOwn ? "another version of this model" : `${show(recording.model)}, not ${show(family.name)}`;
    throw new RmcError(
      isOwn ? "outdated-trace" : "foreign-trace",
      `The trace was made with ${whose}. ${error.message}`,
    );
  }
}

/** The constants of another tool's trace that have the name and the type of a parameter. */
function constantsFor({ params = {} }: FamilyInfo, { traces: [trace] }: Recording): Params {
  const constants = "constants" in trace ? [...trace.constants] : [];
  const named = constants.map(
    ([name, value]) => [Object.hasOwn(params, name) ? name : unqualified(name), value] as const,
  );
  const suited = named.filter(([name, value]) => Object.hasOwn(params, name) && typeof value === typeof params[name]);
  return Object.fromEntries(suited) as Params;
}
