import { eq, sql } from "drizzle-orm";
import { db, orderIn, orders, stripe } from "./clients.ts";

export async function POST(request: Request): Promise<Response> {
  const id = await orderIn(request);
  if (id === null) return new Response("ignored");
  try {
    const [order] = await db.select().from(orders).where(eq(orders.id, id));
    if (order.payment) return new Response("already paid");
    const payment = await stripe.paymentIntents.create({
      amount: order.cents,
      currency: "usd",
      customer: order.customer,
      confirm: true,
    });
    await db.update(orders).set({ payment: payment.id, paidAt: sql`now()` }).where(eq(orders.id, id));
    return new Response("paid");
  } catch {
    return new Response("try again", { status: 500 });
  }
}
