import { prepareProject } from "../../../bench/scenario/project.ts";

await prepareProject();

/** They are installed only by now, so a test cannot import them itself. */
export const { rmc, guard, forLangGraph, langgraph, graphScenario, parts } = await import("./packages.mjs");

export const verdictsOf = ({ properties }) => Object.fromEntries(properties.map(({ id, verdict }) => [id, verdict]));
