import { createRequire } from "node:module";

/**
 * Immutable.js, loaded on first use. The library exports `Session`, and a plain import would make every user of the
 * library wait for it. The page's build swaps this file for ../ui/page/immutable.ts.
 */
export function immutable(): Pick<typeof import("immutable"), "List" | "Map"> {
  return createRequire(import.meta.url)("immutable");
}
