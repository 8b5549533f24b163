import { counted, grouped } from "../../../base/text.ts";
import { matrixWarnings } from "../../../tools/analysis/matrix.ts";
import type { Session } from "../../../tools/session/session.ts";
import { Icon } from "../icon.tsx";
import { Warnings } from "../parts/warnings.tsx";
import type { LabelledRun } from "../route.ts";
import { useJob } from "../use-job.ts";
import type { CheckAnswer, PropertyAnswer } from "../worker/jobs.ts";

type Play = (faults: readonly string[], route: LabelledRun, property: string) => void;

const TONES = { holds: "good", violated: "bad", inconclusive: "warn" };

/** Every single fault against every property. */
export function Matrix({ session, play }: { session: Session; play: Play }) {
  const { value: rows = [], error, isDone } = useJob("matrix", session, {});
  const faults = Object.entries(session.setup.family.faults ?? {});
  const names = new Map(session.properties.map(({ id, name }) => [id, name]));
  const ids = [...new Set([...names.keys(), ...rows.flatMap(({ properties }) => properties.map(({ id }) => id))])];
  const settings = Object.entries(session.params).map(([name, value]) => `${name} ${value}`);
  return (
    <div class="page">
      <h1>Which fault breaks what?</h1>
      <p class="lead">
        Each row is a search with one fault switched on. A cross gives the steps in the shortest run that breaks the
        property. Choose one to watch it happen.
      </p>
      <dl class="matrix-key">
        {ids
          .filter((id) => names.get(id))
          .map((id) => (
            <div key={id}>
              <dt>{id}</dt> <dd>{names.get(id)}</dd>
            </div>
          ))}
      </dl>
      <div class="card matrix">
        <table>
          <thead>
            <tr>
              <th scope="col">Fault</th>
              {ids.map((id) => (
                <th scope="col" key={id}>
                  {id} <small>{names.get(id)}</small>
                </th>
              ))}
              <th scope="col">States</th>
            </tr>
          </thead>
          <tbody>
            {[["no fault", "The model as it should be"], ...faults].map(([fault, about], index) => {
              const row: CheckAnswer | undefined = rows[index];
              return (
                <tr key={index}>
                  <th scope="row">
                    {fault} <small>{about}</small>
                  </th>
                  {ids.map((id) => (
                    <td key={id}>
                      <Cell row={row} finding={row?.properties.find((one) => one.id === id)} play={play} />
                    </td>
                  ))}
                  <td class="states">{row && `${grouped(row.states)}${row.complete ? "" : "+"}`}</td>
                </tr>
              );
            })}
          </tbody>
        </table>
      </div>
      {isDone && <Warnings warnings={matrixWarnings(rows).warnings} />}
      <p class={error ? "searched failed" : "searched"} role="status">
        {error ?? (isDone ? `With ${settings.join(", ") || "no parameters"}.` : `Searching row ${rows.length + 1}…`)}
        {rows.some(({ complete }) => !complete) &&
          " A question mark is a search that was cut short; rmc matrix goes further."}
      </p>
    </div>
  );
}

function Cell({ row, finding, play }: { row?: CheckAnswer; finding?: PropertyAnswer; play: Play }) {
  if (row === undefined || finding === undefined) return null;
  const { id, verdict, route, explanation } = finding;
  if (verdict !== "violated" || route === undefined) {
    return (
      <span class={`mark ${TONES[verdict]}`} role="img" aria-label={verdict} title={explanation ?? verdict}>
        {verdict === "inconclusive" ? "?" : <Icon name={verdict === "holds" ? "check" : "cross"} />}
      </span>
    );
  }
  const label = `Play how ${row.faults[0] ?? "the model"} breaks ${id} in ${counted(route.steps.length, "step")}`;
  return (
    <button type="button" aria-label={label} title={explanation} onClick={() => play(row.faults, route, id)}>
      <Icon name="cross" /> {route.steps.length}
    </button>
  );
}
