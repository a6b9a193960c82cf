/** Draws the charts into `architecture.md` from the machine itself. Run it with `npm run diagram`. */
import { readFileSync, writeFileSync } from "node:fs";
import { fileURLToPath } from "node:url";
import { conversationMachine } from "advisor-machine/machines";
import type { AnyStateNode, AnyTransitionDefinition } from "xstate";

export const PAGE = fileURLToPath(new URL("architecture.md", import.meta.url));

function nameOf(guard: unknown): string {
  if (typeof guard === "string") return guard;
  const { type, params, guards } = guard as { type: string; params: string; guards?: unknown[] };
  return guards ? guards.map(nameOf).join(" and ") : `${type} ${params}`;
}

function arrowsOf(node: AnyStateNode): string[] {
  const transitions: AnyTransitionDefinition[] = [
    ...[...node.transitions.values()].flat(),
    ...(node.always ?? []),
  ];
  const own = transitions.flatMap(({ eventType, guard, target = [] }) => {
    const label = [eventType, guard && `[${nameOf(guard)}]`].filter(Boolean).join(" ");
    // A region's own transitions hold in each of its states that does not override them.
    const source = node.path.length === 1 ? "any_state" : node.key;
    return target.map(({ key }) => `${source} --> ${key}${label && `: ${label}`}`);
  });
  return [...own, ...Object.values(node.states).flatMap(arrowsOf)];
}

function nestingOf(node: AnyStateNode): string[] {
  const inner = Object.values(node.states).flatMap((child) =>
    child.type === "compound" ? [`state ${child.key} {`, ...nestingOf(child), "}"] : child.key,
  );
  return [`[*] --> ${node.initial.target[0]?.key}`, ...inner].map((line) => `  ${line}`);
}

/** The page, with each region's diagram redrawn behind its marker. */
export function redraw(page: string): string {
  return page.replace(
    /(<!-- chart: (\w+) -->\n)(?:```mermaid.*?```\n)?/gs,
    (_, marker: string, name: string) => {
      const region = conversationMachine.states[name] as AnyStateNode;
      const lines = ["stateDiagram-v2", ...nestingOf(region), ...arrowsOf(region).map((line) => `  ${line}`)];
      return `${marker}\`\`\`mermaid\n${lines.join("\n")}\n\`\`\`\n`;
    },
  );
}

if (process.argv[1] === fileURLToPath(import.meta.url))
  writeFileSync(PAGE, redraw(readFileSync(PAGE, "utf8")));
