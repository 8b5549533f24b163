// The API for writing models.
export type { ActionSpec, DeepReadonly } from "./action.ts";
export type { Fairness } from "./definition.ts";
export { type Checkable, type Family, family, type Params, type ParamValue } from "./family.ts";
export type { Condition, Model, PropertyOptions } from "./model.ts";
export { model } from "./schema/model.ts";
export { type Infer, type Schema, t } from "./schema/t.ts";
export { type SystemSpec, system } from "./system/system.ts";
export type { Step, Trace } from "./trace.ts";
