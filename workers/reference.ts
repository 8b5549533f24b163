import { packageManifest } from "../src/host/package.ts";
import { type Harness, serve } from "../src/tools/conform/adapter.ts";
import type { Op, Request, Result } from "../src/tools/conform/protocol.ts";
import { REFERENCE_FAULTS } from "../src/tools/conform/reference/faults.ts";
import { Halt, ReferenceRuntime } from "../src/tools/conform/reference/runtime.ts";

function operation<O extends Op>(
  perform: (runtime: ReferenceRuntime, request: Request<O>) => Result | Promise<Result>,
) {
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
    return {
      framework: "reference",
      versions: { rmc: packageManifest().version },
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
