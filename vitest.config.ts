import { fileURLToPath } from "node:url";
import { defineConfig } from "vitest/config";
import tsconfig from "./tsconfig.json" with { type: "json" };

// Neither a test nor a process that it starts may reach a real account.
for (const name of Object.keys(process.env)) {
  if (name.startsWith("ANTHROPIC_")) delete process.env[name];
}

const alias = Object.entries(tsconfig.compilerOptions.paths).map(([name, [path = ""]]) => ({
  find: new RegExp(`^${name}$`),
  replacement: fileURLToPath(new URL(path, import.meta.url)),
}));

/** Suites that need more than `npm ci`. Each runs as `vitest run --mode NAME`. */
const optIn = ["recordings", "services", "package", "browser", "live"];

export default defineConfig(({ mode }) => ({
  resolve: { alias },
  test: {
    include: [optIn.includes(mode) ? `test/${mode}/**/*.test.ts` : "test/**/*.test.ts"],
    exclude: [
      "**/node_modules/**",
      ...optIn.filter((name) => name !== mode).map((name) => `test/${name}/**`),
    ],
    testTimeout: 60_000,
    coverage: {
      include: ["machines/**", "src/history/**"],
      thresholds: { branches: 100, functions: 100, lines: 100 },
    },
  },
}));
