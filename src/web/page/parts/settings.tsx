import { useLayoutEffect, useRef } from "preact/hooks";
import type { Params, ParamValue } from "../../../model/family.ts";
import type { Bench } from "../bench.ts";

/** The fault switches and the parameters. */
export function Settings({ bench }: { bench: Bench }) {
  const { faults, params, setup } = bench.session;
  const known = Object.entries(setup.family.faults ?? {});
  const presets = Object.entries(setup.family.presets ?? {});
  const set = (changed: Partial<Params>): boolean => bench.change((now) => now.reconfigure({ params: changed }));
  return (
    <aside class="settings" aria-label="Settings">
      {known.length > 0 && (
        <fieldset>
          <legend>Faults</legend>
          {known.map(([name, about]) => (
            <label key={name} class="switch" title={about}>
              <input
                type="checkbox"
                checked={faults.includes(name)}
                onChange={() => bench.change((now) => now.switchFault(name))}
              />
              <span>{name}</span>
              {faults.includes(name) && <small>{about}</small>}
            </label>
          ))}
        </fieldset>
      )}
      <fieldset>
        <legend>Parameters</legend>
        {presets.length > 0 && (
          <div class="segments">
            {presets.map(([name, preset]) => (
              <button
                type="button"
                key={name}
                aria-pressed={Object.entries(preset).every(([key, value]) => params[key] === value)}
                onClick={() => set(preset)}
              >
                {name}
              </button>
            ))}
          </div>
        )}
        {Object.keys(params).map((name) => (
          <Parameter key={name} bench={bench} name={name} set={(value) => set({ [name]: value })} />
        ))}
        {setup.starts > 1 && (
          <label class="parameter row">
            <span>initial state</span>
            <select
              value={setup.start}
              onChange={({ currentTarget }) => bench.change((now) => now.restart(currentTarget.selectedIndex))}
            >
              {Array.from({ length: setup.starts }, (_, index) => (
                <option key={index} value={index}>
                  {index + 1}
                </option>
              ))}
            </select>
          </label>
        )}
      </fieldset>
    </aside>
  );
}

/** Whether there is anything to set. */
export function hasSettings({ session: { setup, params } }: Bench): boolean {
  return Object.keys({ ...setup.family.faults, ...params }).length > 0 || setup.starts > 1;
}

function Parameter({ bench, name, set }: { bench: Bench; name: string; set: (value: ParamValue) => boolean }) {
  const value = bench.session.params[name];
  const { summary, min, max, choices } = bench.session.setup.family.about?.[name] ?? {};
  const id = `parameter-${name}`;
  // The field is not controlled, or a search that reports meanwhile would undo what is being typed.
  const field = useRef<HTMLInputElement>(null);
  useLayoutEffect(() => {
    if (field.current) field.current.value = String(value);
  }, [value]);
  const onChange = ({ currentTarget: input }: { currentTarget: HTMLInputElement | HTMLSelectElement }): void => {
    const isNumber = typeof value === "number" && input.value !== "";
    if (!set(isNumber ? Number(input.value) : input.value)) input.value = String(value);
  };
  return (
    <label class="parameter row" title={summary} for={id}>
      <span>{name}</span>
      {typeof value === "boolean" ? (
        <input id={id} type="checkbox" checked={value} onChange={() => set(!value)} />
      ) : choices ? (
        <select id={id} value={value} onChange={onChange}>
          {choices.map((choice) => (
            <option key={choice}>{choice}</option>
          ))}
        </select>
      ) : typeof value === "number" ? (
        <input id={id} ref={field} type="number" min={min} max={max} onChange={onChange} />
      ) : (
        <input id={id} ref={field} type="text" onChange={onChange} />
      )}
    </label>
  );
}
