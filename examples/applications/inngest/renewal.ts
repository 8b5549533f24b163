// An Inngest function on the real SDK. The code in app/ is as it would be deployed.
//   npm install --save-dev inngest stripe
//   rmc explore renewal.ts --fault no-key
import { family, scenario } from "rmc";
import { http } from "rmc/scenario/http";
import { Payments } from "../payments.ts";

/** What Inngest's server remembers of one run. */
class Run {
  steps: Record<string, { type: "data"; data: unknown }> = {};
  read() {
    return this.steps;
  }
  /** The app's reply to a step arrives. */
  record(id: string, data: unknown) {
    this.steps[id] ??= { type: "data", data };
  }
}

function requestFor(steps: Run["steps"]): Request {
  const event = { id: "e1", name: "plan.due", data: { customer: "cus_1" }, ts: 0 };
  const stack = { stack: Object.keys(steps), current: Object.keys(steps).length };
  const ctx = { run_id: "r1", attempt: 0, disable_immediate_execution: false, use_api: false, stack };
  const body = JSON.stringify({ version: 2, event, events: [event], steps, ctx });
  const headers = { host: "shop.example", "content-type": "application/json" };
  return new Request("https://shop.example/api/inngest?fnId=shop-renew&stepId=step", { method: "POST", headers, body });
}

export default family({
  name: "renewal",
  faults: { "no-key": "The charge has no idempotency key of the event's own" },
  build: ({ faults }) =>
    scenario({
      services: { inngest: () => new Run(), stripe: http("api.stripe.com", () => new Payments()) },
      env: { INNGEST_DEV: "1", STRIPE_KEY: "sk_test_1" },
      processes: {
        // It calls the app once for each step, as Inngest's server does, until the function returns.
        executor: {
          async run({ inngest }, { load }) {
            const file = faults["no-key"] ? "app/functions-without-key.ts" : "app/functions.ts";
            const { handler } = await load<typeof import("./app/functions.ts")>(new URL(file, import.meta.url));
            for (;;) {
              const response = await handler(requestFor(await inngest.read()));
              if (response.status !== 206) return response.json();
              const [{ op, id, data }] = (await response.json()) as { op: string; id: string; data: unknown }[];
              if (op === "StepRun") await inngest.record(id, data);
            }
          },
        },
      },
      failures: { "inngest.record": 1 },
    })
      .invariant("charged once", (s) => s.stripe.charges <= 1)
      .eventually("ends with a receipt", (s) => String(s.processes.executor[0].result).startsWith("Receipt")),
});
