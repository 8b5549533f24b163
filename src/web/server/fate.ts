// `#fate` in a browser, which has no source to read. The page's bundle marks each result that is thrown away instead.
import type { Addition, ResultUse } from "../../model/unused.ts";

export function fateOf(_: Addition): ResultUse {
  return "kept";
}
