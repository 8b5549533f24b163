import { changesBetween } from "../../../base/compare.ts";
import { isPlainObject, nativeOf, show } from "../../../base/show.ts";
import type { Session } from "../../../tools/session/session.ts";

/** Any model's state, field by field, with what the last step changed. */
export function StatePicture({ session }: { session: Session }) {
  const now = fieldsOf(session.state);
  const before = session.position === 0 ? now : fieldsOf(session.undo().state);
  return (
    <table class="state">
      <thead>
        <tr>
          <th scope="col">Field</th>
          <th scope="col">Value</th>
          <th scope="col">Last change</th>
        </tr>
      </thead>
      <tbody>
        {[...new Set([...now.keys(), ...before.keys()])].map((name) => {
          const changes = changesBetween(before.get(name), now.get(name), name);
          return (
            <tr key={name} class={changes.length > 0 ? "changed" : undefined}>
              <th scope="row">{name}</th>
              <td>{show(now.get(name))}</td>
              <td>
                {changes.map(({ path, text }, index) => (
                  <div key={index}>{path === name ? text : `${path} ${text}`}</div>
                ))}
              </td>
            </tr>
          );
        })}
      </tbody>
    </table>
  );
}

function fieldsOf(given: unknown): Map<string, unknown> {
  const state = nativeOf(given);
  if (isPlainObject(state)) return new Map(Object.entries(state));
  if (!(state instanceof Map)) return new Map([["state", state]]);
  return new Map([...state].map(([key, value]) => [typeof key === "string" ? key : show(key), value]));
}
