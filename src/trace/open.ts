// Finds the file and the model behind `rmc replay`.
import { createReadStream, existsSync } from "node:fs";
import { dirname, resolve } from "node:path";
import { builtIn } from "../../models/index.ts";
import { messageOf, RmcError } from "../errors.ts";
import { type Configuration, configure, type Instance } from "../model/configure.ts";
import type { Checkable, FamilyInfo } from "../model/family.ts";
import { ModelError } from "../model/model-error.ts";
import { show } from "../model/show.ts";
import { shellWord } from "../report/style.ts";
import { formatBytes } from "../units.ts";
import type { Recording } from "./recording.ts";

const MAX_BYTES = 256 * 2 ** 20;

/** The text of a file, or for `-` of standard input. PowerShell's `>` writes UTF-16, so that is read too. */
export async function readText(file: string): Promise<string> {
  const chunks: Buffer[] = [];
  let size = 0;
  try {
    for await (const chunk of file === "-" ? process.stdin : createReadStream(file)) {
      size += (chunk as Buffer).length;
      if (size > MAX_BYTES) throw new Error(`it is larger than the limit of ${formatBytes(MAX_BYTES)}`);
      chunks.push(chunk as Buffer);
    }
  } catch (error) {
    const isMissing = (error as NodeJS.ErrnoException).code === "ENOENT";
    if (isMissing) throw new RmcError("no-such-file", `There is no file at ${resolve(file)}.`);
    throw new RmcError("unreadable-file", `Could not read ${file}: ${messageOf(error)}.`);
  }
  const bytes = Buffer.concat(chunks);
  const mark = bytes.toString("hex", 0, 2);
  return new TextDecoder(mark === "fffe" ? "utf-16le" : mark === "feff" ? "utf-16be" : "utf-8").decode(bytes);
}

/** The model that a recording names: a built-in one, or a file here or beside the recording. */
export function sourceFor({ model, source }: Recording, file: string): string {
  const name = source ?? model;
  if (name !== undefined && Object.hasOwn(builtIn, name)) return name;
  const found = source === undefined ? undefined : [source, resolve(dirname(file), source)].find(existsSync);
  if (found !== undefined) return found;
  const problem =
    source !== undefined
      ? `The trace was made from ${source}, which is not there.`
      : model !== undefined
        ? `The trace is of the model ${show(model)}, and does not say which file holds it.`
        : "The trace does not say which model it belongs to.";
  throw new RmcError("unknown-model", `${problem} Name the model: rmc replay ${shellWord(file)} MODEL`);
}

/** The model as the recording configured it, except where `given` says otherwise. */
export function instanceFor(family: Checkable & FamilyInfo, recording: Recording, given: Configuration): Instance {
  const recorded = family.paramsOfTrace?.(recording.params ?? {}) ?? recording.params;
  const params = { ...(given.preset === undefined ? recorded : {}), ...given.params };
  const faults = given.faults?.length ? given.faults : recording.faults;
  try {
    return configure(family, { preset: given.preset, params, faults });
  } catch (error) {
    if (!(error instanceof RmcError) || error instanceof ModelError) throw error;
    // If the flags are wrong by themselves, this throws the error that says so.
    configure(family, given);
    const isOwn = recording.model === family.name;
    const whose = isOwn ? "another version of this model" : `${show(recording.model)}, not ${show(family.name)}`;
    throw new RmcError(
      isOwn ? "outdated-trace" : "foreign-trace",
      `The trace was made with ${whose}. ${error.message}`,
    );
  }
}
