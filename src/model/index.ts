// The API for writing models.
export type { ActionSpec } from "./action.ts";
export type { Fairness } from "./definition.ts";
export type { FairnessSpec } from "./fairness-group.ts";
export { type Checkable, type Family, family, type Params, type ParamValue } from "./family.ts";
export type { Condition, Model, PropertyOptions, StepCondition } from "./model.ts";
export { model } from "./schema/model.ts";
export { type ListedSchema, t } from "./schema/t.ts";
export type { Infer, Schema } from "./shape.ts";
export { type SystemSpec, system } from "./system/system.ts";
export type { Step, Trace } from "./trace.ts";
export type { Collection, DeepReadonly, Queries, Selection } from "./values/types.ts";
