import { type GateMessage, viewOf } from "../../../../models/fork-intent.ts";
import type { Session } from "../../../tools/session/session.ts";
import { Chip, Lane, Lanes, StepCard } from "./lanes.tsx";

interface Gate {
  readonly second: { readonly kind: GateMessage["kind"]; readonly value: string } | null;
  readonly branches: readonly string[];
}

/** Two messages to one gate: what their sender meant, what the server saw, and what it did. */
export function ForkIntentPicture({ session }: { session: Session }) {
  const { second, branches } = session.state as Gate;
  const [first, opened] = branches;
  const isWrong = session.properties.some(({ status }) => status === "violated");
  const message: GateMessage | null = second && { kind: second.kind, value: second.value === first ? "same" : "other" };
  const cards = [first, second?.value].map((answer, index) => (
    <StepCard
      key={index}
      mark={index + 1}
      name={index === 0 ? "First message" : "Second message"}
      status={answer ? `answer ${answer}` : "not sent yet"}
      tone={answer ? "good" : index === 0 || first ? "accent" : "plain"}
      follows={index > 0}
    />
  ));
  const chip = (text: string | null | undefined) => text && <Chip tone="plain">{text}</Chip>;
  const outcome = second && (
    <Chip tone={isWrong ? "bad" : "good"} icon={isWrong ? "cross" : "check"}>
      {opened ? `opens a new branch with ${opened}` : "ignores it"}
    </Chip>
  );
  return (
    <Lanes columns={2}>
      <Lane name="Messages" cells={cards} />
      <Lane name="The sender means" cells={[chip(first && "an approval"), chip(second && `a ${second.kind}`)]} />
      <Lane
        name="The server sees"
        cells={[chip(first && "an open gate"), chip(message && viewOf(message, session.params.flag === true))]}
      />
      <Lane name="The server" cells={[chip(first && "fires the effect"), outcome]} />
    </Lanes>
  );
}
