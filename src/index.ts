export { contract } from "../models/contract/index.ts";
export type { ContractState } from "../models/contract/state.ts";
export { RmcError } from "./errors.ts";
export * from "./model/index.ts";
export { ModelError } from "./model/model-error.ts";
export type { Step, Trace } from "./model/trace.ts";
export { type CheckOptions, check, checkSync } from "./node/check.ts";
export type { Progress, PropertyReport, Report, Verdict } from "./report/report.ts";
export type { SearchOptions } from "./search/options.ts";
