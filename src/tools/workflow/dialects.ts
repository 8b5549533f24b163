import { machineFamily } from "../../../models/machine/index.ts";
import { workflowFamily } from "../../../models/workflow/index.ts";
import { shortcutsFor } from "../../../models/workflow/lean.ts";
import { WorkflowPlan } from "../../../models/workflow/plan.ts";
import type { Workflow } from "../../../models/workflow/workflow.ts";
import type { Dialect } from "./dialect.ts";
import { machineBounds, machineOrigins, machineWarnings } from "./machine/bounds.ts";
import { machineCauses } from "./machine/causes.ts";
import { machineStory } from "./machine/story.ts";
import { boundsOf } from "./steps/bounds.ts";
import { stepCauses } from "./steps/causes.ts";
import { inertWarnings } from "./steps/inert.ts";
import { storyOf } from "./steps/story.ts";

const STEPS: Dialect = {
  family: (workflow, { findHolds, isLean } = {}) =>
    workflowFamily(workflow, findHolds, isLean && shortcutsFor(new WorkflowPlan(workflow)) !== undefined),
  bounds: boundsOf,
  warnings: inertWarnings,
  origins: () => new Map(),
  causes: stepCauses,
  story: storyOf,
};

const MACHINE: Dialect = {
  family: (workflow) => machineFamily(workflow),
  bounds: machineBounds,
  warnings: machineWarnings,
  origins: machineOrigins,
  causes: machineCauses,
  story: machineStory,
};

export function dialectOf({ from }: Workflow): Dialect {
  return from ? MACHINE : STEPS;
}
