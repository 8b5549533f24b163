// The part of LangGraph.js that graph scenarios use. It is an optional peer, and the root package does not install it.
declare module "@langchain/langgraph" {
  export class BaseCheckpointSaver {
    serde: import("../../guard/langgraph/types.ts").Saver["serde"];
  }
  export class Command {
    constructor(fields: { resume: unknown });
  }
  export class CompiledStateGraph {}
  export function copyCheckpoint<T>(checkpoint: T): T;
  export function emptyCheckpoint(): unknown;
}
