import type { Checkable } from "../src/model/index.ts";

/** The built-in models, by the name that commands take. Each is loaded only when it is asked for. */
export const builtIn: Readonly<Record<string, () => Promise<Checkable>>> = {
  contract: async () => (await import("./contract/index.ts")).contract,
  "fork-intent": async () => (await import("./fork-intent.ts")).forkIntent,
  guard: async () => (await import("./guard/index.ts")).default,
};
