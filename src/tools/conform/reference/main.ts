// The adapter behind `rmc conform reference`.
import { readFileSync } from "node:fs";
import { type Harness, serve } from "../adapter.ts";
import type { Op, Request, Result } from "../protocol.ts";
import { REFERENCE_FAULTS } from "./faults.ts";
import { Halt, ReferenceRuntime } from "./runtime.ts";

function operation<O extends Op>(perform: (runtime: ReferenceRuntime, request: Request<O>) => Result | Promise<Result>) {
  return async (request: Request<O>, harness: Harness): Promise<Result> => {
    await harness.point("ready");
    try {
      return await perform(new ReferenceRuntime(request, harness), request);
    } catch (error) {
      if (error instanceof Halt) return error.result;
      throw error;
    }
  };
}

await serve({
  describe({ settings }) {
    const manifest = new URL("../../../../package.json", import.meta.url);
    const { version } = JSON.parse(readFileSync(manifest, "utf8")) as { version: string };
    return {
      framework: "reference",
      versions: { rmc: version },
      store: "files",
      storage: "framework",
      settings: { inDoubt: ["hold", "retry"], lease: ["fenced", "unfenced", "none"] },
      faults: [...REFERENCE_FAULTS],
      lease: settings.lease === "none" ? null : "adjustable",
      namedForks: true,
    };
  },
  start: operation<"start">((runtime, { invalid }) => runtime.start(invalid)),
  resume: operation<"resume">((runtime, { answer }) => runtime.resume(answer)),
  recover: operation((runtime) => runtime.recover()),
  fork: operation<"fork">((runtime, { answer }) => runtime.fork(answer)),
  inspect: operation((runtime) => runtime.inspect()),
  resolve: operation<"resolve">((runtime, { step, fired }) => runtime.resolve(step, fired)),
});
