// The API for writing models. The built-in models import this and nothing else from src.
export type { ActionSpec, DeepReadonly } from "./action.ts";
export type { Fairness } from "./definition.ts";
export { type Checkable, type Family, family } from "./family.ts";
export { type Condition, type Model, model, type PropertyOptions } from "./model.ts";
export { type Infer, type Schema, t } from "./schema/t.ts";
