// The functions that model.js and engine.js declare. See ../server/script.ts.
declare function rmcModel(): Promise<import("../site-model.ts").SiteModel>;
declare function rmcEngine(): Promise<void>;
