import { useLayoutEffect, useRef, useState } from "preact/hooks";
import { overriddenFaults } from "../../../model/configure.ts";
import type { Params, ParamValue } from "../../../model/family.ts";
import type { Bench } from "../bench.ts";

/** The fault switches and the parameters. */
export function Settings({ bench }: { bench: Bench }) {
  const { faults, params, setup } = bench.session;
  const known = Object.entries(setup.family.faults ?? {});
  const presets = Object.entries(setup.family.presets ?? {});
  const set = (changed: Partial<Params>): boolean => bench.change((now) => now.reconfigure({ params: changed }));
  const overridden = overriddenFaults(setup.family, faults);
  // On a phone they come first, and are folded away until they are wanted.
  const [isOpen, setOpen] = useState(false);
  return (
    <aside class={isOpen ? "settings open" : "settings"} aria-label="Settings">
      <button type="button" class="unfold" aria-expanded={isOpen} onClick={() => setOpen(!isOpen)}>
        <b>{known.length > 0 ? "Faults and parameters" : "Parameters"}</b>
        {known.length > 0 && <span class="muted">{faults.join(", ") || "no fault is on"}</span>}
      </button>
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
              {overridden.flatMap(({ faults: pair, note }) =>
                pair.includes(name) ? <small class="caution">{note}</small> : [],
              )}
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
          <Parameter key={name} bench={bench} name={name} />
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

function Parameter({ bench, name }: { bench: Bench; name: string }) {
  const value = bench.session.params[name];
  const { summary, min, max, choices } = bench.session.setup.family.about?.[name] ?? {};
  const id = `parameter-${name}`;
  const [problem, setProblem] = useState<string | undefined>(undefined);
  const set = (given: ParamValue): boolean => {
    setProblem(undefined);
    return bench.change((now) => now.reconfigure({ params: { [name]: given } }), setProblem);
  };
  // The field is not controlled, or a search that reports meanwhile would undo what is being typed.
  const field = useRef<HTMLInputElement>(null);
  useLayoutEffect(() => {
    if (field.current) field.current.value = String(value);
    setProblem(undefined);
  }, [value]);
  const onChange = ({ currentTarget: input }: { currentTarget: HTMLInputElement | HTMLSelectElement }): void => {
    const isNumber = typeof value === "number" && input.value !== "";
    if (!set(isNumber ? Number(input.value) : input.value)) input.value = String(value);
  };
  return (
    <div>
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
      {problem && (
        <p class="refusal" role="alert">
          {problem}
        </p>
      )}
    </div>
  );
}
