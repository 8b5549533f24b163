// Reads the runtime settings that `rmc conform --profile` measured.

import { relative } from "node:path";
import { isPlainObject } from "../../base/show.ts";
import { assignments } from "../../base/text.ts";
import { readText } from "../../host/input-file.ts";
import type { Params } from "../../model/family.ts";
import { WORKFLOW_INPUT } from "./load.ts";
import { parseData } from "./parse.ts";
import { readWith, refusal } from "./problems.ts";
import { runtimeSchema } from "./schema.ts";
import { findProfile, shippedName, shippedProfiles } from "./shipped.ts";
import { got } from "./values.ts";

/** The settings that a framework decides, and so that a profile may have. */
const MEASURABLE = ["durability", "recovery", "reenters", "claim", "inDoubt"];
/** A profile lists their versions too, but they are no part of the framework. */
const INTERPRETERS = ["node", "python"];
/** Their adapters default to `sync`. With rmc's guard the framework has another name, and `sync` is its own default. */
const ASYNC_BY_DEFAULT = ["LangGraph.js", "LangGraph (Python)"];

export interface Measured {
  /** Named as overrides are, such as `runtime.claim`. */
  readonly settings: Params;
  /** Sentences that say what was measured, on which versions and settings, and what was not. */
  readonly note: string;
  /** A sentence for each violation that a probe found and that no setting expresses. */
  readonly doubts: readonly string[];
}

/** Reads a shipped profile by its name, such as `dbos`, or any profile by its path. */
export async function loadProfile(nameOrFile: string): Promise<Measured> {
  const file = await findProfile(nameOrFile);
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
  const unexplained = data.unexplained ?? [];
  if (!Array.isArray(unexplained) || !unexplained.every((entry) => typeof entry?.probe === "string")) {
    const message = `unexplained must be a list of { probe, summary }; ${got(unexplained)}.`;
    throw refusal([{ path: ["unexplained"], message }], locate);
  }

  const shipped = await shippedName(file);
  const framework = typeof data.framework === "string" ? data.framework : file;
  const names = Object.keys(runtime);
  const missing = MEASURABLE.filter((name) => !names.includes(name));
  const notes = [`Measured on ${framework}${conditionsOf(data)}: ${names.join(", ") || "nothing"}.`];
  if (missing.length > 0) notes.push(`Not measured, so only assumed: ${missing.join(", ")}.`);
  if (ASYNC_BY_DEFAULT.includes(framework) && runtime.durability === "sync") notes.push(await asyncAdvice(shipped));
  const remedy =
    shipped === undefined
      ? `remove the entry from ${file}`
      : `copy ${shortPath(file)} into your project, remove the entry from the copy, and give that to --runtime`;
  return {
    doubts: unexplained.map(({ probe, summary }) => {
      const found = `${framework} fails the probe ${probe}, which no setting expresses${summary ? `: ${summary}` : ""}.`;
      return `${found} If that cannot touch your workflow, ${remedy}.`;
    }),
    settings: Object.fromEntries(Object.entries(runtime).map(([name, value]) => [`runtime.${name}`, value])) as Params,
    note: notes.join(" "),
  };
}

/** Such as " (crewai 1.15.2; store: sqlite, recovery=persist)". A profile may lack any of these. */
function conditionsOf({ versions, store, settings }: Record<string, unknown>): string {
  const packages = Object.entries(isPlainObject(versions) ? versions : {})
    .filter(([name]) => !INTERPRETERS.includes(name))
    .map(([name, version]) => `${name} ${version}`);
  const setup = [
    ...(typeof store === "string" ? [`store: ${store}`] : []),
    ...(isPlainObject(settings) ? assignments(settings) : []),
  ];
  const parts = [packages, setup].filter((list) => list.length > 0).map((list) => list.join(", "));
  return parts.length > 0 ? ` (${parts.join("; ")})` : "";
}

async function asyncAdvice(shipped: string | undefined): Promise<string> {
  const twin = shipped && (await shippedProfiles()).find((name) => name === `${shipped}-async`);
  const instead = `${twin ? `use --runtime ${twin}, or ` : ""}add --set runtime.durability=async`;
  const fact = "LangGraph's own default durability is async, but this profile was measured with sync.";
  return `${fact} Unless every call of yours asks for sync, ${instead}.`;
}

/** From the current folder, if the file is within it. */
function shortPath(file: string): string {
  const within = relative(process.cwd(), file);
  return within.startsWith("..") ? file : within;
}
