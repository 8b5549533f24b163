// Every `code` that an error may have. docs/errors.md and docs/guard-reference.md say what each means.
// biome-ignore-all format: several codes to a line are easier to look through

/** What a name can be the name of. A name that is none gives `unknown-` and this. */
export type NameKind =
  | "action" | "adapter" | "argument" | "command" | "fairness" | "fault" | "field" | "format" | "key" | "lesson"
  | "model" | "option" | "page" | "parameter" | "preset" | "probe" | "property" | "setting" | "status" | "step"
  | "step-setting" | "store" | "tool" | "value";

type UsageCode =
  "bad-option" | "bad-parameter" | "bad-duration" | "ambiguous-duration" | "bad-size" | "too-large" | "warnings";

type ModelCode =
  | "not-a-model" | "bad-model-file" | "bad-model" | "bad-schema" | "no-initial-state" | "thrown-away" | "model-threw"
  | "out-of-range" | "bad-state" | "not-boolean" | "async-callback" | "returned-state" | "mutation"
  | "nondeterministic" | "order-dependent" | "identity-dependent" | "not-symmetric" | "network" | "uncontrolled" | "is-scenario"
  | "postgres" | "not-installed";

type SearchCode =
  | "out-of-memory" | "worker-failed" | "checkpoint-busy" | "checkpoint-damaged" | "checkpoint-foreign"
  | "checkpoint-io" | "checkpoint-mismatch" | "checkpoint-version";

type FileCode =
  | "no-such-file" | "cannot-read" | "cannot-write" | "bad-workflow" | "draft-workflow" | "not-a-graph"
  | "damaged-trace" | "foreign-trace" | "outdated-trace" | "ambiguous-trace" | "no-trace" | "bad-log" | "too-vague";

type TestingCode =
  | "not-a-report" | "inconclusive" | "bad-driver" | "ambiguous-action" | "not-enabled" | "nothing-to-undo"
  | "nothing-to-redo";

/** Only the command line and the page meet these. */
type CommandCode =
  | "bad-command" | "bad-link" | "not-for-browser" | "port-in-use" | "cannot-listen" | "check-failed"
  | "redis-unreachable" | "redis-failed" | "worker-refused" | "no-adapter" | "bad-adapter" | "bad-baseline"
  | "bad-project" | "bad-postgres-url" | "bad-node" | "bad-python" | "install-failed"
  | "unsupported-platform" | "unsupported-setup" | "solver-failed";

export type RefusalCode =
  | "busy" | "lease-lost" | "already-answered" | "not-waiting" | "ambiguous-answer" | "duplicate" | "fork-name-taken"
  | "needs-fork" | "unfinished" | "in-doubt" | "diverged" | "unanswered" | "step-ended" | "out-of-order" | "pruned"
  | "missing-checkpoint";

export type GuardErrorCode =
  RefusalCode | "invalid-state" | "store-unavailable" | "unguarded" | "unsupported" | "bad-usage";

export type ErrorCode =
  `unknown-${NameKind}` | UsageCode | ModelCode | SearchCode | FileCode | TestingCode | CommandCode | GuardErrorCode;
