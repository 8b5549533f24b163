// What the page can ask of its workers. Requests and results are plain data.
import { singleFaults } from "../../../analysis/matrix.ts";
import type { Params } from "../../../model/family.ts";
import type { PropertyReport, Report } from "../../../report/report.ts";
import { checkHere } from "../../../search/check-here.ts";
import { type Hint, labelsAlong, PATIENCE } from "../../../teach/hint.ts";
import { Session } from "../../../teach/session.ts";
import { neighbourhood, wholeSpace } from "../../graph.ts";
import type { Route } from "../../route.ts";
import { layOut, type Placed } from "./layout.ts";

export interface Request {
  readonly job: keyof typeof jobs;
  /** The lesson whose model to use, instead of the site's. */
  readonly lesson?: string;
  readonly params: Params;
  readonly faults: readonly string[];
  /** The run so far, for a job that starts from the present state. */
  readonly route?: Route;
  readonly properties?: readonly string[];
  readonly counterexample?: Route;
}

export interface Reply<T = unknown> {
  readonly value?: T;
  readonly error?: string;
  readonly isDone: boolean;
}

export interface Finding extends Pick<PropertyReport, "id" | "verdict" | "explanation"> {
  /** The counterexample, or the witness. */
  readonly route?: Route;
}

export interface Findings extends Pick<Report, "faults" | "verdict" | "complete" | "states" | "warnings"> {
  readonly properties: readonly Finding[];
}

/** A matrix is many searches, so each gets less. */
const ROW_PATIENCE = { maxStates: 500_000, maxTime: 5000 };

export const jobs = {
  check: (session: Session, { properties }: Request): Findings => check(session, { ...PATIENCE, properties }),

  hint: (session: Session, { properties }: Request): Hint => session.hint(properties),

  matrix({ setup: { family, cache }, params }: Session, _: Request, tell: (rows: Findings[]) => void): Findings[] {
    const rows: Findings[] = [];
    for (const faults of singleFaults(family)) {
      rows.push(check(Session.start(family, { params, faults, cache }), ROW_PATIENCE));
      tell(rows);
    }
    return rows;
  },

  space(session: Session): Placed[] | "too large" {
    const vertices = wholeSpace(session);
    return vertices ? layOut(vertices) : "too large";
  },

  nearby: (session: Session, { counterexample }: Request): Placed[] => layOut(neighbourhood(session, counterexample)),
};

function check({ setup, params, faults }: Session, options: Parameters<typeof checkHere>[1]): Findings {
  const { stepper, family, cache } = setup;
  const { verdict, complete, states, properties, warnings } = checkHere(family, { ...options, params, faults, cache });
  const startKeys = stepper.initial().map((state) => stepper.key(state));
  const findings = properties.map(({ id, verdict, explanation, trace }) => ({
    id,
    verdict,
    explanation,
    route: trace && { start: startKeys.indexOf(stepper.key(trace.initial)), steps: labelsAlong(stepper, trace) },
  }));
  return { faults, verdict, complete, states, properties: findings, warnings };
}
