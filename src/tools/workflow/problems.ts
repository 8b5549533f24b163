import type { z } from "zod";
import { RmcError } from "../../base/errors.ts";
import { pathTo } from "../../base/show.ts";

export type FieldPath = readonly PropertyKey[];

/** Says where a value is, such as "refund.yaml, line 4". */
export type Locate = (path: FieldPath) => string;

export interface Problem {
  readonly path: FieldPath;
  readonly message: string;
}

const MOST_SHOWN = 5;

/** Locates by path, for data that came from no file. */
export const byPath: Locate = (path) => path.reduce<string>((parent, key) => pathTo(parent, String(key)), "workflow");

/** One error for all that is wrong with an input. */
export function refusal(problems: readonly Problem[], locate: Locate): RmcError {
  const lines = problems.slice(0, MOST_SHOWN).map(({ path, message }) => `${locate(path)}: ${message}`);
  if (problems.length > MOST_SHOWN) lines.push(`… and ${problems.length - MOST_SHOWN} more.`);
  return new RmcError("bad-workflow", lines.join("\n"));
}

/** What a schema reads from `data`. */
export function readWith<T>(schema: z.ZodType<T>, data: unknown, locate: Locate): T {
  const result = schema.safeParse(data);
  if (!result.success) throw refusal(result.error.issues, locate);
  return result.data;
}
