// A Stripe webhook on Drizzle. The code in app/ is as it would be deployed.
//   npm install --save-dev @electric-sql/pglite drizzle-orm pg stripe
//   rmc explore webhook.ts --fault no-key
import { createHmac } from "node:crypto";
import { readFileSync } from "node:fs";
import { family, scenario } from "rmc";
import { http } from "rmc/scenario/http";
import { postgres } from "rmc/scenario/postgres";
import { Payments } from "../payments.ts";

const env = { DATABASE_URL: "postgres://db/shop", STRIPE_KEY: "sk_test_1", WEBHOOK_SECRET: "whsec_1" };
const setup = `${readFileSync(new URL("app/schema.sql", import.meta.url), "utf8")}
  insert into orders (id, customer, cents) values ('o1', 'cus_1', 500);`;

/** As Stripe would send it, signed just now. */
function delivery(): Request {
  const session = { client_reference_id: "o1" };
  const body = JSON.stringify({ id: "evt_1", type: "checkout.session.completed", data: { object: session } });
  const time = Math.floor(Date.now() / 1000);
  const signature = createHmac("sha256", env.WEBHOOK_SECRET).update(`${time}.${body}`).digest("hex");
  const headers = { "stripe-signature": `t=${time},v1=${signature}` };
  return new Request("https://shop.example/webhook", { method: "POST", headers, body });
}

export default family({
  name: "webhook",
  params: { timeouts: 1 },
  about: { timeouts: { summary: "requests that the SDK gives up on", min: 0, max: 2 } },
  faults: { "no-key": "The charge has no idempotency key of the order's own" },
  build: ({ params, faults }) =>
    scenario({
      services: {
        db: postgres<{ orders: { payment: string | null }[] }>(setup, { server: process.env.TEST_DATABASE_URL }),
        stripe: http("api.stripe.com", () => new Payments()),
      },
      env,
      processes: {
        hook: {
          copies: 2,
          async run(_, { load }) {
            const file = faults["no-key"] ? "app/route-without-key.ts" : "app/route.ts";
            const { POST } = await load<typeof import("./app/route.ts")>(new URL(file, import.meta.url));
            return (await POST(delivery())).status;
          },
          retryIf: (status: number) => status >= 500,
        },
      },
      crashes: 1,
      timeouts: params.timeouts,
      failures: { "stripe.fetch": 1 },
    })
      .invariant("charged once", (s) => s.stripe.charges <= 1)
      .eventually("recorded", (s) => s.db.tables.orders[0].payment !== null),
});
