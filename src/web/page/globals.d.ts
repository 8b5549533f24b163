// The functions that model.js and engine.js declare. See ../script.ts.
declare function rmcModel(): Promise<import("../server/model-script.ts").SiteModel>;
declare function rmcEngine(): Promise<void>;
