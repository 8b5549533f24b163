export { type Adapter, type Harness, serve } from "../tools/conform/adapter.ts";
export type { AdapterStep, Description, Request, Result } from "../tools/conform/protocol.ts";
