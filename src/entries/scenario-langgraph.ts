import { requirePeer } from "../base/peers.ts";
import { ownRequire } from "../host/package.ts";

export { type GraphState, graphScenario } from "../tools/langgraph/scenario.ts";
export type { Fire, GraphParts, GraphScenarioSpec } from "../tools/langgraph/spec.ts";

const PEER = "@langchain/langgraph";
requirePeer(PEER, ownRequire(`${PEER}/package.json`).version, "1.7.5", "rmc/scenario/langgraph");
