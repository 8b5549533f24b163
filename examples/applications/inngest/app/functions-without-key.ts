import { Inngest } from "inngest";
import { serve } from "inngest/edge";
import Stripe from "stripe";

const inngest = new Inngest({ id: "shop" });
const stripe = new Stripe(process.env.STRIPE_KEY as string);

const renew = inngest.createFunction({ id: "renew", triggers: { event: "plan.due" } }, async ({ event, step }) => {
  const payment = await step.run("charge", () =>
    stripe.paymentIntents.create({ amount: 900, currency: "usd", customer: event.data.customer, confirm: true }),
  );
  return step.run("receipt", () => `Receipt for ${payment.id}`);
});

export const handler = serve({ client: inngest, functions: [renew] });
