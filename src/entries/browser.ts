// What `import "rmc"` means in the browser: the part of the library that writes models.
export { contract } from "../../models/contract/index.ts";
export { builtIn } from "../../models/index.ts";
export { RmcError } from "../base/errors.ts";
export * from "../model/index.ts";
export { ModelError } from "../model/model-error.ts";
