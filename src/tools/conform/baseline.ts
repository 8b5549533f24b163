import { z } from "zod";
import { messageOf, RmcError } from "../../base/errors.ts";
import { readText } from "../../host/input-file.ts";
import { type ConformReport, type ProbeVerdict, VERDICTS } from "./report.ts";

const baseline = z.object({
  schema: z.literal(1),
  framework: z.string(),
  probes: z.array(z.object({ id: z.string(), verdict: z.enum(VERDICTS) })).min(1),
});

/** The part of an earlier `--json` report that later runs are compared with. */
export type Baseline = z.infer<typeof baseline>;

export interface VerdictChange {
  id: string;
  /** Null for a probe that the baseline lacks. */
  was: ProbeVerdict | null;
  now: ProbeVerdict;
}

export async function readBaseline(file: string): Promise<Baseline> {
  const refuse = (cause: string) =>
    new RmcError("bad-baseline", `Cannot use ${file} as a baseline: ${cause}\nWrite one with --json > FILE.`);
  let json: unknown;
  try {
    json = JSON.parse(await readText(file));
  } catch (error) {
    throw refuse(messageOf(error));
  }
  const parsed = baseline.safeParse(json);
  if (parsed.success) return parsed.data;
  const [{ path, message }] = parsed.error.issues;
  throw refuse(`it is not a report of rmc conform (${path.join(".") || "top level"}: ${message}).`);
}

/** The probes of `report` whose verdicts differ from the baseline's, for better or worse. */
export function changesFrom(earlier: Baseline, report: ConformReport): VerdictChange[] {
  const verdicts = new Map(earlier.probes.map(({ id, verdict }) => [id, verdict]));
  return report.probes
    .map(({ id, verdict }) => ({ id, was: verdicts.get(id) ?? null, now: verdict }))
    .filter(({ was, now }) => was !== now);
}
