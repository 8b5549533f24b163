// Stands in for ../../teach/immutable.ts, which needs Node.
import { List, Map as PersistentMap } from "immutable";
import type * as original from "../../tools/session/immutable.ts";

export const immutable: typeof original.immutable = () => ({ List, Map: PersistentMap });
