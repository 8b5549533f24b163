/** How many cases to draw: a share that keeps `npm test` quick, or all of them under THOROUGH=1, as in CI. */
export const effort = (quick, thorough) => (process.env.THOROUGH ? thorough : quick);
