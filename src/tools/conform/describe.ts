import { RmcError, unknownChoice } from "../../base/errors.ts";
import { AdapterCall, Unsupported } from "./call.ts";
import type { Described, Description } from "./protocol.ts";
import { type Rig, withSandbox } from "./sandbox.ts";

/** Asks the adapter what it drives, and checks the user's choices against that. */
export async function describeAdapter(rig: Rig): Promise<Description> {
  const description = await withSandbox(rig, async (sandbox) => {
    const child = sandbox.spawn("describe", {}, await sandbox.createStore());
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
