import { resultUseOf } from "../host/load/result-use.ts";
import { readUsesWith } from "../model/unused.ts";

export { contract } from "../../models/contract/index.ts";
export type { ContractState } from "../../properties/state.ts";
export type { ErrorCode } from "../base/codes.ts";
export { RmcError } from "../base/errors.ts";
export { type CheckOptions, checkSync } from "../host/check.ts";
export { scenario } from "../host/scenario/scenario.ts";
export * from "../model/index.ts";
export { ModelError } from "../model/model-error.ts";
export type { ProcessContext, ProcessSpec, Remote, ScenarioSpec, ScenarioState } from "../model/scenario/spec.ts";
export type {
  AnyReport,
  ImplementationReport,
  LogReport,
  Progress,
  PropertyReport,
  Report,
  SimulationReport,
  Verdict,
} from "../results/reports.ts";
export type { Timings } from "../results/timings.ts";
export type { SearchOptions } from "../search/options.ts";
export { check } from "../tools/catalog.ts";
export { checkImplementation, checkLog, simulate, verify } from "../tools/library.ts";
export type { Hint } from "../tools/session/hint.ts";
export type { Move } from "../tools/session/history.ts";
export { Session, type SessionOptions } from "../tools/session/session.ts";
export type { PropertyStatus } from "../tools/session/status.ts";
export type { SimulateOptions } from "../tools/simulate/simulate.ts";
export type { Driver } from "../tools/testing/driver.ts";
export type { ImplementationOptions } from "../tools/testing/implementation.ts";
export type { LogEntry, LogOptions } from "../tools/testing/log.ts";
export { fromLangGraph, type WorkflowDraft } from "../tools/workflow/langgraph.ts";
export type { VerifyOptions } from "../tools/workflow/options.ts";
export type { WorkflowReport } from "../tools/workflow/report.ts";
export type { WorkflowInput } from "../tools/workflow/schema.ts";

readUsesWith(resultUseOf);
