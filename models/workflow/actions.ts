import type { ActionSpec } from "../../src/model/index.ts";
import type { WorkflowModel, WorkflowState } from "./state.ts";

type Each = Readonly<Record<string, readonly unknown[]>>;

/** An action, to be added to a model if the workflow has any use for it. */
export type AddAction = (model: WorkflowModel) => WorkflowModel;

/** An action that first clears `repeated`, which speaks of the last action only. */
export function action<const E extends Each>(
  name: string,
  spec: ActionSpec<WorkflowState, E> & { readonly only?: boolean },
): AddAction {
  const { only = true, run, ...rest } = spec;
  if (!only) return (model) => model;
  return (model) =>
    model.action(name, {
      ...rest,
      run(s, args) {
        s.repeated = null;
        run(s, args);
      },
    });
}
