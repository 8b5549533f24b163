import xxhash from "xxhash-wasm";
import { z } from "zod";
import { BUILT_IN_NAMES } from "../../../../models/index.ts";
import { RmcError } from "../../../base/errors.ts";
import { packageManifest } from "../../../host/package.ts";
import { identityOf } from "../../../host/saves/identity.ts";
import { configure } from "../../../model/configure.ts";
import type { Checkable, FamilyInfo } from "../../../model/family.ts";

export type QueuedModel = Checkable & FamilyInfo;

/** Starts every key in Redis. */
export const KEY_PREFIX = "rmc";
export const JOB_VERSION = 1;
/** Starts the reason of a job that a worker would not run. */
export const REFUSED = "refused: ";

const count = z.number().nonnegative();
const verdict = z.enum(["holds", "violated", "inconclusive"]);

export const jobSchema = z.strictObject({
  version: z.literal(JOB_VERSION),
  hash: z.string(),
  options: z.strictObject({
    params: z.record(z.string(), z.union([z.number(), z.boolean(), z.string()])),
    faults: z.array(z.string()),
    properties: z.array(z.string()).optional(),
    liveness: z.boolean().optional(),
    bail: z.boolean().optional(),
    maxStates: count.optional(),
    maxDepth: count.optional(),
    maxTime: count.optional(),
    store: z.enum(["exact", "fingerprint"]).optional(),
    cache: z.boolean().optional(),
    symmetry: z.boolean().optional(),
  }),
});

export const resultSchema = z.object({
  verdict: z.enum([...verdict.options, "error"]),
  complete: z.boolean(),
  stoppedBy: z.enum(["bail", "max-states", "max-depth", "max-time", "max-memory", "interrupted"]).optional(),
  error: z.string().optional(),
  states: count.optional(),
  transitions: count.optional(),
  depth: count.optional(),
  collisionOdds: z.number().optional(),
  properties: z.array(
    z.object({
      id: z.string(),
      kind: z.enum(["invariant", "liveness", "reachable"]),
      verdict,
      steps: count.optional(),
      vacuous: z.literal(true).optional(),
    }),
  ),
  warnings: z.array(z.string()).optional(),
});

/** Each model has its own queue, so workers with different files can share a server. `source` is a name or a path. */
export function queueName(source: string, { name }: QueuedModel): string {
  return BUILT_IN_NAMES.includes(source) ? name : `file-${encodeURIComponent(name)}`;
}

/** A hash of rmc's version and of a model's identity at its default parameters, with no fault and with each. */
export async function modelHash(family: QueuedModel): Promise<string> {
  const parts: unknown[] = [packageManifest().version, family.source?.digest];
  for (const faults of [[], ...Object.keys(family.faults ?? {}).map((fault) => [fault])]) {
    try {
      parts.push(await identityOf(configure(family, { faults })));
    } catch (error) {
      if (!(error instanceof RmcError)) throw error;
      parts.push(error.code);
    }
  }
  return (await xxhash()).h64ToString(JSON.stringify(parts));
}
