// From what a user wrote to a workflow: defaults are filled in, and the steps are checked against each other.
import { FOREVER } from "../../../models/workflow/duration.ts";
import { DEFAULT_RUNTIME, type Workflow, type WorkflowStep } from "../../../models/workflow/workflow.ts";
import { unknownChoice } from "../../base/errors.ts";
import { isPlainObject } from "../../base/show.ts";
import { byPath, type Locate, type Problem, readWith, refusal } from "./problems.ts";
import { fileSchema } from "./schema.ts";

/** `name` is for a workflow that gives none. */
export function normalizeWorkflow(data: unknown, locate: Locate = byPath, name = "workflow"): Workflow {
  const file = readWith(fileSchema, withoutExtensions(data), locate);
  if (!file.steps)
    throw refusal([{ path: [], message: 'A workflow needs steps, such as "steps: [{ id: pay }]".' }], locate);
  const steps = file.steps.map((step, index, all): WorkflowStep => {
    if (!step.id) throw refusal([{ path: ["steps", index], message: "This step needs an id." }], locate);
    return {
      id: step.id,
      needs: [...new Set(step.needs ?? (index === 0 ? [] : [all[index - 1].id as string]))],
      effect: step.effect ?? "plain",
      key: step.key ?? "stable",
      keyTtl: step.keyTtl ?? FOREVER,
      approval: step.approval ?? false,
      fires: step.fires ?? "after-approval",
    };
  });
  const problems = steps.flatMap((_, index) => problemsOf(steps, index, locate));
  if (problems.length === 0) problems.push(...circleIn(steps));
  if (problems.length > 0) throw refusal(problems, locate);
  const given = Object.entries(file.runtime ?? {}).filter(([, value]) => value !== undefined);
  const runtime = { ...DEFAULT_RUNTIME, ...Object.fromEntries(given) };
  return { name: file.name ?? name, ...(file.draft && { draft: true }), steps, runtime };
}

/** A top-level key that starts with "x-" is the user's own, usually a home for anchors. */
function withoutExtensions(data: unknown): unknown {
  return isPlainObject(data) ? Object.fromEntries(Object.entries(data).filter(([key]) => !/^x-/i.test(key))) : data;
}

function problemsOf(steps: readonly WorkflowStep[], index: number, locate: Locate): Problem[] {
  const { id, needs, effect, key, keyTtl, approval, fires } = steps[index];
  const ids = steps.map((step) => step.id);
  const problems: Problem[] = [];
  const refuse = (message: string, ...path: PropertyKey[]): void => {
    problems.push({ path: ["steps", index, ...path], message });
  };
  const first = ids.indexOf(id);
  if (first < index)
    refuse(`The id "${id}" is a duplicate; its first use is at ${locate(["steps", first, "id"])}.`, "id");
  const unknown = needs.findIndex((need) => !ids.includes(need));
  if (unknown >= 0) {
    const others = ids.filter((other) => other !== id);
    refuse(unknownChoice("step", needs[unknown], others).message, "needs", unknown);
  }
  const keyFields = { key: key !== "stable", keyTtl: keyTtl !== FOREVER };
  for (const [field, isGiven] of Object.entries(keyFields)) {
    if (!isGiven || effect === "keyed") continue;
    refuse(`"${id}" has a ${field}, but its effect is ${effect}. Write effect: keyed, or remove ${field}.`, field);
  }
  if (fires === "before-approval" && !approval) {
    refuse(`"${id}" fires before-approval, but has no approval. Write approval: true, or remove fires.`, "fires");
  }
  return problems;
}

function circleIn(steps: readonly WorkflowStep[]): Problem[] {
  const indexOf = new Map(steps.map(({ id }, index) => [id, index]));
  const cleared = new Set<string>();
  const search = (id: string, trail: readonly string[]): string[] | undefined => {
    if (trail.includes(id)) return [...trail.slice(trail.indexOf(id)), id];
    if (cleared.has(id)) return undefined;
    for (const need of steps[indexOf.get(id) as number].needs) {
      const circle = search(need, [...trail, id]);
      if (circle) return circle;
    }
    cleared.add(id);
    return undefined;
  };
  for (const { id } of steps) {
    const circle = search(id, []);
    if (!circle) continue;
    const hint = circle.length > 2 ? " A step without needs follows the step before it; needs: [] frees it." : "";
    const message = `The needs are circular: ${circle.join(" needs ")}.${hint}`;
    return [{ path: ["steps", indexOf.get(circle[0]) as number, "needs"], message }];
  }
  return [];
}
