/** The library as it ships, compiled into a folder of its own so that `dist` is left alone. */
export const BUILD = new URL("../../node_modules/.cache/bench-adapters/", import.meta.url);

export const load = (entry) => import(new URL(`src/${entry}/index.js`, BUILD));
