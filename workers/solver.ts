import { serveSolver } from "../src/tools/proof/serve.ts";

serveSolver(process.argv[2]);
