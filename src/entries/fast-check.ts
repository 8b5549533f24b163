import { __version } from "fast-check";
import { requirePeer } from "../base/peers.ts";

export {
  type ContractBounds,
  contractConfigurations,
  type TraceOptions,
  traces,
} from "../tools/testing/arbitraries.ts";

requirePeer("fast-check", __version, "4");
