// What the page can ask of its workers. Requests and results are plain data.

import type { Params } from "../../../model/family.ts";
import type { PropertyReport, Report } from "../../../results/reports.ts";
import { checkHere } from "../../../search/check-here.ts";
import { singleFaults } from "../../../tools/analysis/matrix.ts";
import { type Hint, labelsAlong, PATIENCE } from "../../../tools/session/hint.ts";
import { Session } from "../../../tools/session/session.ts";
import { neighbourhood, wholeSpace } from "../graph.ts";
import type { LabelledRun } from "../route.ts";
import { type PlacedVertex, placeVertices } from "./layout.ts";

export interface PageRequest {
  readonly job: keyof typeof jobs;
  /** The lesson whose model to use, instead of the site's. */
  readonly lesson?: string;
  readonly params: Params;
  readonly faults: readonly string[];
  /** The run so far, for a job that starts from the present state. */
  readonly route?: LabelledRun;
  readonly properties?: readonly string[];
  readonly counterexample?: LabelledRun;
}

export interface PageReply<T = unknown> {
  readonly value?: T;
  readonly error?: string;
  readonly isDone: boolean;
}

export interface PropertyAnswer extends Pick<PropertyReport, "id" | "verdict" | "explanation"> {
  /** The counterexample, or the witness. */
  readonly route?: LabelledRun;
}

export interface CheckAnswer
  extends Pick<Report, "faults" | "verdict" | "complete" | "states" | "warnings" | "constrained"> {
  readonly properties: readonly PropertyAnswer[];
}

/** A matrix is many searches, so each gets less. */
const ROW_PATIENCE = { maxStates: 500_000, maxTime: 5000 };

export const jobs = {
  check: (session: Session, { properties }: PageRequest): CheckAnswer => check(session, { ...PATIENCE, properties }),

  hint: (session: Session, { properties }: PageRequest): Hint => session.hint(properties),

  matrix({ setup, params }: Session, _: PageRequest, tell: (rows: CheckAnswer[]) => void): CheckAnswer[] {
    const { family, cache } = setup;
    const rows: CheckAnswer[] = [];
    for (const faults of singleFaults(family)) {
      rows.push(check(Session.start(family, { params, faults, cache }), ROW_PATIENCE));
      tell(rows);
    }
    return rows;
  },

  space(session: Session): PlacedVertex[] | "too large" {
    const vertices = wholeSpace(session);
    return vertices ? placeVertices(vertices) : "too large";
  },

  nearby: (session: Session, { counterexample }: PageRequest): PlacedVertex[] =>
    placeVertices(neighbourhood(session, counterexample)),
};

function check({ setup, params, faults }: Session, options: Parameters<typeof checkHere>[1]): CheckAnswer {
  const { stepper, family, cache } = setup;
  const { verdict, complete, states, properties, warnings, constrained } = checkHere(family, {
    ...options,
    params,
    faults,
    cache,
  });
  const startKeys = stepper.initial().map((state) => stepper.key(state));
  const findings = properties.map(({ id, verdict, explanation, trace }) => ({
    id,
    verdict,
    explanation,
    route: trace && { start: startKeys.indexOf(stepper.key(trace.initial)), steps: labelsAlong(stepper, trace) },
  }));
  return { faults, verdict, complete, states, properties: findings, warnings, constrained };
}
