import { RmcError, unknownChoice } from "../../base/errors.ts";
import { AdapterCall, Unsupported } from "./call.ts";
import type { Described, Description } from "./protocol.ts";
import { type Rig, Sandbox } from "./sandbox.ts";
import { requestIn } from "./trial.ts";

/** Asks the adapter what it drives, and checks the user's choices against that. */
export async function describeAdapter(rig: Rig): Promise<Description> {
  const description = await Sandbox.use(rig, async (sandbox) => {
    const child = sandbox.spawn(requestIn(sandbox, await sandbox.createStore(), "describe", {}));
    return (await new AdapterCall(1, "describe", child, { timeline: [], ledger: [] }).finish()) as Described;
  }).catch((error: unknown) => {
    throw error instanceof Unsupported ? new RmcError("unsupported-setup", error.message) : error;
  });

  const offered = new Map(Object.entries(description.settings ?? {}));
  for (const [name, value] of Object.entries(rig.settings)) {
    const choices = offered.get(name);
    if (!choices) throw unknownChoice("setting", name, [...offered.keys()]);
    if (!choices.includes(value)) throw unknownChoice("value", value, choices, { noun: name });
  }
  const faults = description.faults ?? [];
  for (const fault of rig.faults) if (!faults.includes(fault)) throw unknownChoice("fault", fault, faults);
  if (rig.databases && description.store !== "postgres") {
    throw new RmcError("unsupported-setup", `The ${description.framework} adapter has no Postgres store.`);
  }
  return description;
}

/** The user's settings, with the adapter's default for each of the others. */
export function withDefaults(given: Record<string, string>, description: Description): Record<string, string> {
  const defaults = Object.entries(description.settings ?? {}).map(([name, choices]) => [name, choices[0]]);
  return { ...Object.fromEntries(defaults), ...given };
}
