// Lessons on real code: the handlers of examples/lessons.

import { recordedFamily } from "../recording.ts";
import type { Lesson } from "./lesson.ts";
import { RECORDINGS } from "./recordings.ts";

/** `right` is only what `repaired` means in an address. The checker judges each fix. */
function onCode(
  id: string,
  right: string,
): Pick<Lesson, "id" | "family" | "picture" | "properties" | "broken" | "repaired"> {
  const recording = RECORDINGS[id];
  return {
    id,
    family: recordedFamily(id, recording),
    picture: { kind: "code", recording },
    properties: recording.properties,
    broken: {},
    repaired: { params: { handler: right } },
  };
}

export const codeLessons: readonly Lesson[] = [
  {
    ...onCode("lost-reply", "withKey"),
    title: "The reply that got lost",
    topic: "retries in real code",
    story: [
      "From here on, you break real code. This handler charges a card, and tries once more if the call fails.",
      "You are the network. You decide whether each call gets through, and whether its reply comes back. One call may fail.",
    ],
    challenge: "Charge the card twice.",
    fixes: {
      withPause: "Wait five seconds before the retry",
      withKey: "Send the same idempotency key both times",
      withCheck: "Ask the database before the retry",
    },
    repair: "The card's provider knows the second request for a repeat, and drops it.",
    moral: "An error does not mean that nothing happened. Only the receiver knows whether it did.",
  },
  {
    ...onCode("fresh-key", "keyFromOrder"),
    title: "A new key each time",
    topic: "idempotency keys in real code",
    story: [
      "This worker has learned its lesson, and sends an idempotency key. It even skips an order that is marked as paid.",
      "It takes its jobs from a queue, which delivers a job again after a crash. You may crash it once.",
    ],
    challenge: "Charge the card twice, key and all.",
    fixes: {
      markFirst: "Mark the order as paid first",
      markFinally: "Mark it as paid in a finally block",
      keyFromOrder: "Make the key from the order's id",
    },
    repair: "The worker that starts again works out the same key, though it remembers nothing.",
    moral: "A key helps only if the retry sends the same one, and a crash forgets whatever was made at random.",
  },
  {
    ...onCode("late-answer", "byId"),
    title: "Yes to what?",
    topic: "answers in real code",
    story: [
      "A support agent asks a manager two questions, one after the other: may I refund this customer, and may I close the account?",
      "The manager says yes to the refund, and has not seen the second question. The webhook with that one yes is delivered twice.",
    ],
    challenge: "Get the account closed.",
    fixes: {
      byId: "Take only the question that the answer names",
      withKey: "Send the bank an idempotency key",
      withCheck: "Return early if no question is open",
    },
    repair: "The second copy finds its own question closed, and does nothing.",
    moral: "Nothing happened twice here. An answer that does not name its question can open any that is waiting.",
  },
];
