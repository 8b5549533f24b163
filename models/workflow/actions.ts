import type { ActionSpec } from "../../src/model/index.ts";
import type { WorkflowPlan } from "./plan.ts";
import type { WorkflowModel, WorkflowState } from "./state.ts";

type Each = Readonly<Record<string, readonly unknown[]>>;

/** An action, to be added to a model if the workflow has any use for it. */
export type AddAction = (model: WorkflowModel, plan: WorkflowPlan) => WorkflowModel;

/** An action that first clears `repeated` and `landed`, which speak of the last action only. */
export function action<const E extends Each>(
  name: string,
  spec: ActionSpec<WorkflowState, E> & { readonly only?: boolean },
): AddAction {
  const { only = true, run, ...rest } = spec;
  if (!only) return (model) => model;
  return (model, { isRouted }) =>
    model.action(name, {
      ...rest,
      run(s, args) {
        s.repeated = null;
        if (isRouted) s.landed = null;
        run(s, args);
      },
    });
}
