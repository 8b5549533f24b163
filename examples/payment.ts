// A client charges a card over a network that loses replies, and retries when it hears nothing.
//
//   rmc explore examples/payment.ts
//   rmc explore examples/payment.ts --fault fresh-key
//   rmc explore examples/payment.ts --fault check-then-charge
import { family, model, t } from "rmc";

export default family({
  name: "payment",
  params: { attempts: 2 },
  about: { attempts: { summary: "requests that the client may send", min: 1, max: 6 } },
  faults: {
    "fresh-key": "Each retry carries a new idempotency key",
    "check-then-charge": "The server records a key only when it charges, not when it looks it up",
  },
  build({ params: { attempts }, faults }) {
    const requests = Array.from({ length: attempts }, (_, index) => index + 1);
    const keyOf = (request: number): number => (faults["fresh-key"] ? request : 1);

    return model({
      state: {
        client: t.enum("ready", "waiting", "paid"),
        sent: t.int(0, attempts),
        request: t.record(requests, t.enum("unsent", "in flight", "accepted", "answered")),
        keys: t.set(t.int(1, attempts)),
        charges: t.int(0, attempts),
      },
      init: {
        client: "ready",
        sent: 0,
        request: Object.fromEntries(requests.map((r) => [r, "unsent" as const])),
        keys: new Set<number>(),
        charges: 0,
      },
    })
      .action("send", {
        fair: "weak",
        when: (s) => s.client === "ready",
        run(s) {
          s.request[++s.sent] = "in flight";
          s.client = "waiting";
        },
      })
      .action("time out", {
        when: (s) => s.client === "waiting" && s.sent < attempts,
        run(s) {
          s.client = "ready";
        },
      })
      .action("look up key", {
        each: { r: requests },
        fair: "weak",
        when: (s, { r }) => s.request[r] === "in flight",
        run(s, { r }) {
          s.request[r] = s.keys.has(keyOf(r)) ? "answered" : "accepted";
          if (!faults["check-then-charge"]) s.keys.add(keyOf(r));
        },
      })
      .action("charge", {
        each: { r: requests },
        fair: "weak",
        when: (s, { r }) => s.request[r] === "accepted",
        run(s, { r }) {
          s.charges++;
          s.keys.add(keyOf(r));
          s.request[r] = "answered";
        },
      })
      .action("hear reply", {
        fair: "weak",
        when: (s) => s.client === "waiting" && s.request[s.sent] === "answered",
        run(s) {
          s.client = "paid";
        },
      })
      .invariant("charged at most once", (s) => s.charges <= 1)
      .eventually("is charged and knows it", (s) => s.client === "paid" && s.charges > 0);
  },
});
