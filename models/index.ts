import type { Checkable } from "../src/model/index.ts";
import type { Workflow } from "./workflow/workflow.ts";

/** Each is loaded only when it is asked for. Its `source` has the URL `rmc:` and its name here. */
const LOADERS: Readonly<Record<string, () => Promise<Checkable>>> = {
  contract: async () => (await import("./contract/index.ts")).contract,
  "fork-intent": async () => (await import("./fork-intent.ts")).forkIntent,
  guard: async () => (await import("./guard/index.ts")).default,
};

/** The built-in models, by the name that commands take. */
export const BUILT_IN_NAMES = Object.keys(LOADERS);

/** One of those, or the model of a workflow from its source's `args`. */
export async function builtIn(name: string, args: readonly unknown[] = []): Promise<Checkable> {
  if (name === "machine") return (await import("./machine/index.ts")).machineFamily(args[0] as Workflow);
  if (name !== "workflow") return LOADERS[name]();
  return (await import("./workflow/index.ts")).workflowFamily(...(args as [Workflow, boolean, boolean]));
}
