import { readFileSync } from "node:fs";
import { consult, say } from "advisor-machine/testing";
import { expect, test } from "vitest";
import { cli, scratch } from "./harness.ts";
import { eventfulJournal, journalOf } from "./journals.ts";

const { text, conversation } = await eventfulJournal();

async function pageOf(stdin: string) {
  const { code, stdout, stderr } = await cli(["report", "--out", "-"], { stdin });
  expect(code, stderr).toBe(0);
  return stdout;
}

function rowsOf(page: string) {
  return [...page.matchAll(/class="row (\w+)/g)].map(([, kind]) => kind).join(" ");
}

test("the timeline has all that happened, in the order in which it did", async () => {
  expect(rowsOf(await pageOf(text))).toBe(
    "user reply tool pause consult reply user error error reply fallback user consult discarded error retry cap reply",
  );
});

test("its costs are the conversation's", async () => {
  const page = await pageOf(text);
  const { costUsd, byModel } = conversation.usage;
  expect(page).toContain(`<dt>Cost</dt><dd><b>$${costUsd.toFixed(4)}</b>`);
  for (const [model, spend] of Object.entries(byModel))
    expect(page).toMatch(new RegExp(`${model}</span>[^\n]*\n[^\n]*?<b>\\$${spend.costUsd.toFixed(4)}</b>`));
});

test("a price that is unknown is not shown as zero", async () => {
  const page = await pageOf(
    (await journalOf([consult()], ["Hi"], { advisor: { model: "claude-next" } })).text,
  );
  expect(page).toContain("<dt>Cost</dt><dd><b>unknown</b>");
  expect(page).not.toContain("NaN");
});

test("a consult from the client side is one row, not also a tool", async () => {
  const advisor = { model: "claude-opus-4-8", mode: "client" };
  const page = await pageOf((await journalOf([consult("Aside."), say("Yes.")], ["Hi"], { advisor })).text);
  expect(rowsOf(page)).toBe("user consult reply");
  expect(page).toContain("Aside.");
});

test("a journal that was cut off anywhere has a report, which keeps the advice that had arrived", async () => {
  const lines = text.trimEnd().split("\n");
  for (let kept = 1; kept <= lines.length; kept++) {
    const cut = lines.slice(0, kept).join("\n");
    const page = await pageOf(cut);
    expect(page.includes("Looks right.")).toBe(cut.includes("Looks right."));
    expect(page).not.toMatch(/NaN|undefined/);
  }
});

test("plain messages get a timeline, and no made-up cost", async () => {
  const page = await pageOf(JSON.stringify(conversation.messages));
  expect(rowsOf(page)).toBe("user reply tool consult reply user error error reply user consult reply");
  expect(page).toContain("No charges are recorded");
  expect(page).not.toMatch(/\$\d|1970/);
});

test("a BOM, CRLF and blank lines give the same page", async () => {
  expect(await pageOf(`\ufeff${text.replaceAll("\n", "\r\n\r\n")}`)).toBe(await pageOf(text));
});

test("it prints the path that it wrote, and never writes over its input", async () => {
  const { file, path } = scratch();
  const input = file("chat.jsonl", text);
  expect((await cli(["report", input, "--out", path("a.html")])).stdout).toBe(`${path("a.html")}\n`);
  expect(readFileSync(path("a.html"), "utf8")).toContain("<h1>chat.jsonl</h1>");
  expect((await cli(["report", input, "--out", input])).code).toBe(2);
  expect(readFileSync(input, "utf8")).toBe(text);
});
