export * as langgraph from "@langchain/langgraph";
export * as rmc from "rmc";
export * as guard from "rmc/guard";
export * as forLangGraph from "rmc/langgraph";
export { graphScenario } from "rmc/scenario/langgraph";
export * as parts from "./parts.mjs";
