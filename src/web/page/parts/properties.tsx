import { counted } from "../../../base/text.ts";
import type { PropertyStatus } from "../../../tools/session/status.ts";
import { STATUS_WORDS } from "../../../tools/session/words.ts";
import type { Bench } from "../bench.ts";
import { Icon } from "../icon.tsx";
import type { CheckAnswer, PageReply, PropertyAnswer } from "../worker/jobs.ts";
import { Warnings } from "./warnings.tsx";

const ICONS = { intact: "check", met: "check", pending: "dots", violated: "cross" } as const;

interface PropertiesProps {
  readonly bench: Bench;
  readonly check: PageReply<CheckAnswer>;
  readonly play: (finding: PropertyAnswer) => void;
}

/** How each property stands in this run, and what the checker says of every run. */
export function Properties({ bench, check, play }: PropertiesProps) {
  return (
    <section class="card properties" aria-label="Properties">
      <h2>Properties</h2>
      <ul>
        {bench.session.properties.map((property) => {
          const finding = check.value?.properties.find(({ id }) => id === property.id);
          return (
            <li key={property.id} class={property.status} title={property.summary}>
              <Light status={isDoubtful(property, finding) ? "unknown" : property.status} />
              <span class="property-name">
                <b>{property.id}</b> {property.name}
              </span>
              <span class="property-note">
                {property.explanation && <span class="explanation">{property.explanation}</span>}
                {finding ? <Verdict finding={finding} play={play} /> : check.error ? "not checked" : "checking…"}
              </span>
            </li>
          );
        })}
      </ul>
      <Warnings warnings={check.value?.warnings} />
      <p class={check.error ? "searched failed" : "searched"} role="status">
        {check.error ?? (check.value ? searched(check.value) : "The checker is searching every run…")}
      </p>
    </section>
  );
}

/** The lights alone, in a row. */
export function Lights({ properties }: { properties: readonly PropertyStatus[] }) {
  return (
    <ul class="lights" aria-label="Properties">
      {properties.map(({ id, name, status }) => (
        <li key={id} class={status}>
          <Light status={status} /> {id} <small>{name}</small>
        </li>
      ))}
    </ul>
  );
}

/** A tick beside a search that has not ended would read as a pass. */
function isDoubtful({ status }: PropertyStatus, finding: PropertyAnswer | undefined): boolean {
  return (status === "intact" || status === "met") && (finding?.verdict ?? "inconclusive") === "inconclusive";
}

export function Light({ status, label }: { status: PropertyStatus["status"] | "unknown"; label?: string }) {
  const word = label ?? (status === "unknown" ? "holds so far; not decided for every run" : STATUS_WORDS[status].word);
  return (
    <span class={`light ${status}`} role="img" aria-label={word}>
      {status === "unknown" ? "?" : <Icon name={ICONS[status]} />}
    </span>
  );
}

function Verdict({ finding, play }: { finding: PropertyAnswer; play: (finding: PropertyAnswer) => void }) {
  const { verdict, route, explanation } = finding;
  if (route === undefined) {
    return <>{{ holds: "holds in every run", violated: explanation, inconclusive: "inconclusive" }[verdict]}</>;
  }
  return (
    <button type="button" class="text" onClick={() => play(finding)}>
      <Icon name="play" /> {verdict === "holds" ? "reached" : "can break"} in {counted(route.steps.length, "step")}
    </button>
  );
}

function searched({ complete, states, constrained }: CheckAnswer): string {
  return complete
    ? `The lights show this run. The notes come from a search of all ${counted(states, "state")}${constrained ? " within the constraint" : ""}.`
    : `The lights show this run only. The search stopped after ${counted(states, "state")}. rmc explore goes further.`;
}
