import type { WorkflowFault } from "../../../models/workflow/index.ts";
import { RUNTIME_FIELDS } from "../../../models/workflow/workflow.ts";
import { RmcError } from "../../base/errors.ts";
import { checkOptions, checkSwitches } from "../../base/options.ts";
import { isPlainObject, show } from "../../base/show.ts";
import type { CheckOptions } from "../../host/check.ts";
import { CHOOSING } from "../../model/configure.ts";
import type { Params } from "../../model/family.ts";

export interface VerifyOptions extends Omit<CheckOptions, "params" | "preset" | "faults"> {
  /** Settings that win over the file and the profile, such as `"runtime.workers"` or `"steps.pay.effect"`. */
  readonly params?: Params;
  /** A probed framework's name, or the path of a profile from `rmc conform --profile`. What it measured wins over the file. */
  readonly runtime?: string;
  /** Also search for the smallest sets of changes under which everything holds. Limits apply to each search. */
  readonly suggest?: boolean;
  readonly faults?: readonly WorkflowFault[];
}

/** The compiler keeps this list equal to the type. */
const KNOWN = Object.keys({
  ...{
    params: 1,
    runtime: 1,
    suggest: 1,
    faults: 1,
    properties: 1,
    liveness: 1,
    bail: 1,
    strict: 1,
    cache: 1,
    symmetry: 1,
  },
  ...{ store: 1, maxStates: 1, maxDepth: 1, maxTime: 1, maxMemory: 1 },
  ...{ workers: 1, signal: 1, onProgress: 1, onTimings: 1, checkpoint: 1, checkpointEvery: 1 },
} satisfies Record<Exclude<keyof VerifyOptions, "tuning">, 1>);

const SYNONYMS = { ...CHOOSING.synonyms, overrides: "params", settings: "params", profile: "runtime", fix: "suggest" };

export function checkVerifyOptions(options: VerifyOptions): void {
  const isMisplaced = (name: string): boolean => Object.hasOwn(RUNTIME_FIELDS, name) && !KNOWN.includes(name);
  const setting = isPlainObject(options) ? Object.entries(options).find(([name]) => isMisplaced(name)) : undefined;
  if (setting) {
    const advice = `Write params: { "runtime.${setting[0]}": ${show(setting[1])} }.`;
    throw new RmcError(
      "unknown-option",
      `${setting[0]} is a setting of the workflow, not an option of verify. ${advice}`,
    );
  }
  checkOptions(options, { owner: "verify", known: KNOWN, synonyms: SYNONYMS, internal: ["tuning"] });
  const { params = {}, runtime, suggest, strict } = options;
  if (!isPlainObject(params)) throw new RmcError("bad-option", `\`params\` must be an object; got ${show(params)}.`);
  if (runtime !== undefined && typeof runtime !== "string") {
    throw new RmcError(
      "bad-option",
      "`runtime` is the name of a framework, or the path of a profile. Give settings as `params`.",
    );
  }
  checkSwitches({ suggest, strict });
}
