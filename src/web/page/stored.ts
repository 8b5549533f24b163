import { useState } from "preact/hooks";

/** A string that the browser keeps between visits. Where storage is forbidden, it lasts until the page closes. */
export function useStored(name: string): [string, (value: string) => void] {
  const key = `rmc.v1.${name}`;
  const [value, setValue] = useState(() => tolerantly(() => localStorage.getItem(key)) ?? "");
  const store = (next: string): void => {
    setValue(next);
    tolerantly(() => localStorage.setItem(key, next));
  };
  return [value, store];
}

/** Calls a browser feature that may refuse, where the page can do without it. */
export function tolerantly<T>(call: () => T): T | undefined {
  try {
    return call();
  } catch {
    return undefined;
  }
}
