import { type WorkflowFamily, type WorkflowFault, workflowFamily } from "../../models/workflow/index.ts";
import type { WorkflowState } from "../../models/workflow/state.ts";
import type { Workflow } from "../../models/workflow/workflow.ts";
import { RmcError } from "../errors.ts";
import type { ModelTypes, Params } from "../model/family.ts";
import { isPlainObject, show } from "../model/show.ts";
import { type CheckOptions, check } from "../node/check.ts";
import type { Report } from "../report/report.ts";
import { loadWorkflow } from "./load.ts";
import { normalizeWorkflow } from "./normalize.ts";
import { withOverrides } from "./overrides.ts";
import { loadProfile } from "./profile.ts";
import { type WorkflowReport, workflowReport } from "./report.ts";
import type { WorkflowInput } from "./schema.ts";
import { suggest } from "./suggest.ts";

export interface VerifyOptions extends Omit<CheckOptions, "params" | "preset" | "faults"> {
  /** Settings that win over the file and the profile, such as `"runtime.workers"` or `"steps.pay.effect"`. */
  readonly params?: Params;
  /** The path of a profile from `rmc conform --profile`. What it measured wins over the file. */
  readonly runtime?: string;
  /** Also search for the smallest sets of changes under which everything holds. Limits apply to each search. */
  readonly suggest?: boolean;
  readonly faults?: readonly WorkflowFault[];
}

/** Runs one search. `purpose` is empty for the workflow itself. */
export type Searcher = (family: WorkflowFamily, options: CheckOptions, purpose: string) => Promise<Report>;

export async function verifyWorkflow(
  subject: string | URL | WorkflowInput,
  { params = {}, runtime, suggest: suggests, ...options }: VerifyOptions,
  search: Searcher = (family, given) => check<ModelTypes>(family, given),
): Promise<WorkflowReport> {
  if (!isPlainObject(params)) throw new RmcError("bad-option", `\`params\` must be an object; got ${show(params)}.`);
  if (runtime !== undefined && typeof runtime !== "string") {
    throw new RmcError("bad-option", "`runtime` is the path of a profile. Give settings as `params`.");
  }
  const isFile = typeof subject === "string" || subject instanceof URL;
  const written = isFile ? await loadWorkflow(subject) : normalizeWorkflow(subject);
  const profile = runtime === undefined ? undefined : await loadProfile(runtime);
  const workflow = withOverrides(withOverrides(written, profile?.settings ?? {}), params);

  const isNarrowed = (options.properties?.length ?? 0) > 0;
  const searched = await search(workflowFamily(workflow, !isNarrowed), options, "");
  const report = workflowReport(workflow, searched as Report<WorkflowState>, profile);
  if (!suggests) return report;
  if (report.verdict !== "violated" || report.stoppedBy === "interrupted") {
    return { ...report, suggestions: [], suggestionsComplete: report.complete };
  }

  const { properties, liveness, bail, checkpoint, checkpointEvery, ...limits } = options;
  const judge = (changed: Workflow): Promise<Report> => search(workflowFamily(changed), limits, "trying changes");
  const isWhole = report.complete && !isNarrowed && liveness !== false;
  return { ...report, ...(await suggest(workflow, judge, isWhole ? report : undefined)) };
}
