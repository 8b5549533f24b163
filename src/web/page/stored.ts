import { useEffect, useState } from "preact/hooks";

/**
 * A string that the browser keeps between visits. Where storage is forbidden, it lasts until the page closes. A change
 * starts from what is stored now, since another tab may have written it.
 */
export function useStored(name: string): [string, (change: (value: string) => string) => void] {
  const key = `rmc.v1.${name}`;
  const read = (): string | undefined => tolerantly(() => localStorage.getItem(key)) ?? undefined;
  const [value, setValue] = useState(() => read() ?? "");
  useEffect(() => {
    const refresh = (): void => setValue(read() ?? "");
    addEventListener("storage", refresh);
    return () => removeEventListener("storage", refresh);
  }, []);
  const store = (change: (value: string) => string): void => {
    const next = change(read() ?? value);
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
