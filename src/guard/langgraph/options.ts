// The options of a call that the guard has been tried with. Any other may be a way around it.
import { unknownChoice } from "../../base/errors.ts";
import { unsupported } from "../errors.ts";
import { type Config, LENT_SAVER, namespaceOf } from "./types.ts";

const OPTIONS = [
  ...["configurable", "context", "signal", "timeout", "control", "store", "cache", "durability", "checkpointDuring"],
  ...["interruptBefore", "interruptAfter", "recursionLimit", "maxConcurrency", "inputKeys", "outputKeys", "debug"],
  ...["streamMode", "subgraphs", "encoding", "version", "transformers", "streamTransformers", "writer", "interrupt"],
  ...["callbacks", "tags", "metadata", "runName", "runId", "serverInfo", "executionInfo", "heartbeat"],
  // What a tool is handed, and may pass on.
  ...["toolCall", "toolCallId", "state", "config"],
];

const INTERNAL = [LENT_SAVER, "__pregel_strict_resume", "__pregel_durability", "__pregel_node_finished"];

export function checkCallOptions(config: Config): void {
  const { configurable = {} } = config;
  const given = (fields: object): string[] =>
    Object.entries(fields).flatMap(([key, value]) => (value === undefined ? [] : key));
  const option = given(config).find((key) => !OPTIONS.includes(key));
  const internal = given(configurable).find((key) => key.startsWith("__pregel_") && !INTERNAL.includes(key));
  if (option !== undefined) {
    const isMisplaced = ["thread_id", "input_id", "fork_id", "checkpoint_id"].includes(option);
    const advice = isMisplaced
      ? `Put ${option} inside configurable.`
      : unknownChoice("option", option, OPTIONS).message.split("\n")[0];
    throw unsupported(`The guard passes on only the options that it has been tried with. ${advice}`);
  }
  if (internal !== undefined) throw unsupported(`The guard has not been tried with configurable.${internal}.`);
  if (config.durability === "exit" || config.checkpointDuring === false) {
    throw unsupported('With durability "exit", a crash loses the whole call. Use "sync" or "async".');
  }
  if (![undefined, "sync", "async"].includes(config.durability))
    throw unsupported(`The guard has not been tried with durability "${config.durability}".`);
  const namespaces = [namespaceOf(config), ...Object.keys(configurable.checkpoint_map ?? {})];
  if (namespaces.some((namespace) => namespace !== "")) {
    throw unsupported("A run cannot start at a subgraph's checkpoint. Name the thread alone.");
  }
}
