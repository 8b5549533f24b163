import type { HttpRequest, HttpResponse } from "rmc/scenario/http";

/** A stand-in for Stripe's API, which makes payment intents and honours idempotency keys. */
export class Payments {
  charges = 0;
  answers = new Map<string, { request: string; response: HttpResponse }>();

  fetch({ method, url, headers, body }: HttpRequest): HttpResponse {
    if (method !== "POST" || !url.endsWith("/v1/payment_intents")) throw new Error(`No stand-in for ${method} ${url}`);
    const key = headers["idempotency-key"];
    const known = this.answers.get(key);
    if (known?.request === body) return known.response;
    if (known) return { status: 400, body: JSON.stringify({ error: { type: "idempotency_error" } }) };
    const response = { status: 200, body: JSON.stringify({ id: `pi_${++this.charges}`, status: "succeeded" }) };
    if (key) this.answers.set(key, { request: body, response });
    return response;
  }
}
