import { drizzle } from "drizzle-orm/node-postgres";
import { integer, pgTable, text, timestamp } from "drizzle-orm/pg-core";
import Stripe from "stripe";

export const orders = pgTable("orders", {
  id: text().primaryKey(),
  customer: text().notNull(),
  cents: integer().notNull(),
  payment: text(),
  paidAt: timestamp("paid_at", { withTimezone: true }),
});

export const db = drizzle(process.env.DATABASE_URL as string);
export const stripe = new Stripe(process.env.STRIPE_KEY as string);

/** The id of the order whose card has been saved, if the request is Stripe's news of that. */
export async function orderIn(request: Request): Promise<string | null> {
  const signature = request.headers.get("stripe-signature") ?? "";
  const event = stripe.webhooks.constructEvent(await request.text(), signature, process.env.WEBHOOK_SECRET as string);
  return event.type === "checkout.session.completed" ? event.data.object.client_reference_id : null;
}
