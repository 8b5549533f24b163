// Reads the runtime settings that `rmc conform --profile` measured.

import { isPlainObject } from "../../base/show.ts";
import { readText } from "../../host/input-file.ts";
import type { Params } from "../../model/family.ts";
import { WORKFLOW_INPUT } from "./load.ts";
import { parseData } from "./parse.ts";
import { readWith, refusal } from "./problems.ts";
import { runtimeSchema } from "./schema.ts";
import { got } from "./values.ts";

/** The settings that a framework decides, and so that a profile may have. */
const MEASURABLE = ["durability", "recovery", "reenters", "claim", "inDoubt"];

export interface Measured {
  /** Named as overrides are, such as `runtime.claim`. */
  readonly settings: Params;
  /** A sentence that says what was measured, and what was not. */
  readonly note: string;
  /** A sentence for each violation that a probe found and that no setting expresses. */
  readonly doubts: readonly string[];
}

export async function loadProfile(file: string): Promise<Measured> {
  const text = await readText(file, WORKFLOW_INPUT);
  const { data, locate } = parseData(text, file, "rmc conform ADAPTER --profile FILE writes a profile.");
  if (!isPlainObject(data) || data.kind !== "rmc-runtime-profile") {
    const message = "This is not a runtime profile. Write one with: rmc conform ADAPTER --profile FILE";
    throw refusal([{ path: ["kind"], message }], locate);
  }
  if (data.schema !== 1) {
    throw refusal([{ path: ["schema"], message: `This rmc reads profiles of schema 1; ${got(data.schema)}.` }], locate);
  }
  const runtime = readWith(runtimeSchema, data.runtime, (path) => locate(["runtime", ...path]));
  const names = Object.keys(runtime);
  const missing = MEASURABLE.filter((name) => !names.includes(name));
  const framework = typeof data.framework === "string" ? data.framework : file;
  const measured = `Measured on ${framework}: ${names.join(", ") || "nothing"}.`;
  const unexplained = data.unexplained ?? [];
  if (!Array.isArray(unexplained) || !unexplained.every((entry) => typeof entry?.probe === "string")) {
    const message = `unexplained must be a list of { probe, summary }; ${got(unexplained)}.`;
    throw refusal([{ path: ["unexplained"], message }], locate);
  }
  return {
    doubts: unexplained.map(({ probe, summary }) => {
      const found = `${framework} fails the probe ${probe}, which no setting expresses${summary ? `: ${summary}` : ""}.`;
      return `${found} If that cannot touch your workflow, remove the entry from ${file}.`;
    }),
    settings: Object.fromEntries(Object.entries(runtime).map(([name, value]) => [`runtime.${name}`, value])) as Params,
    note: missing.length > 0 ? `${measured} Not measured, so only assumed: ${missing.join(", ")}.` : measured,
  };
}
