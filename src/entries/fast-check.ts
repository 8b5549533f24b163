export {
  type ContractBounds,
  contractConfigurations,
  type TraceOptions,
  traces,
} from "../tools/testing/arbitraries.ts";
