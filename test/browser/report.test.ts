import { existsSync } from "node:fs";
import { delimiter, join } from "node:path";
import { pathToFileURL } from "node:url";
import { callTool, consult, say } from "advisor-machine/testing";
import { type BrowserContextOptions, chromium } from "playwright-core";
import { afterAll, expect, onTestFinished, test } from "vitest";
import { cli, scratch } from "../cli/harness.ts";
import { eventfulJournal, journalOf, longJournal } from "../cli/journals.ts";

const executablePath = (process.env.PATH ?? "")
  .split(delimiter)
  .map((folder) => join(folder, "chromium"))
  .find(existsSync);
if (!executablePath) throw new Error("These tests need chromium on the PATH.");

const browser = await chromium.launch({ executablePath });
afterAll(() => browser.close());

/** Opens a journal's report offline. `noise` gathers every request but the page's own, and every complaint. */
async function open(journal: string, options: BrowserContextOptions = {}, name = "chat.jsonl") {
  const { file, path } = scratch();
  expect((await cli(["report", file(name, journal), "--out", path("report.html")])).code).toBe(0);
  const url = pathToFileURL(path("report.html")).href;
  const page = await browser.newPage({ offline: true, ...options });
  onTestFinished(() => page.close());
  const noise: string[] = [];
  page.on("request", (request) => request.url() !== url && noise.push(request.url()));
  page.on("console", (message) => noise.push(message.text()));
  await page.goto(url);
  return { page, noise };
}

const { text } = await eventfulJournal();

test("it shows the timeline, the costs and the charts, and loads nothing", async () => {
  const { page, noise } = await open(text);
  expect(await page.locator("main").innerText()).toMatch(
    /Cache hits.*Cost over time.*Context and cache.*Cost by model.*claude-opus-4-7.*paused.*Drain first\..*overloaded.*advisor is now.*Attempt 2.*Cap reached/s,
  );
  const heights = await page
    .locator(".bars")
    .first()
    .locator("a")
    .evaluateAll((columns) =>
      columns.map((column) =>
        [...column.children].reduce((sum, part) => sum + part.getBoundingClientRect().height, 0),
      ),
    );
  expect(heights).toEqual(heights.toSorted((a, b) => a - b));
  expect(heights.at(-1)).toBeGreaterThan(50);
  expect(noise).toEqual([]);
});

test("a tool's output opens, and the filters narrow the turns", async () => {
  const { page } = await open(text);
  await page.locator(".row.tool summary").click();
  expect(await page.getByText("file text").isVisible()).toBe(true);
  await page.getByText("With trouble").click();
  expect(await page.locator(".prompt:visible").allInnerTexts()).toEqual(["Add a deadline.", "Review it."]);
});

test.each(["light", "dark"] as const)("it follows the %s scheme, and fits a phone", async (colorScheme) => {
  const long = await journalOf(
    [say("x".repeat(600)), callTool("read", { path: "y".repeat(600) })],
    ["z".repeat(600)],
  );
  for (const journal of [text, long.text]) {
    const { page } = await open(journal, { colorScheme, viewport: { width: 340, height: 700 } });
    const { ink, paper, width } = await page.evaluate(() => {
      const { color, backgroundColor } = getComputedStyle(document.body);
      const [ink, paper] = [color, backgroundColor].map((rgb) => Number(/\d+/.exec(rgb)[0]));
      return { ink, paper, width: document.documentElement.scrollWidth };
    });
    expect(colorScheme === "dark" ? ink - paper : paper - ink).toBeGreaterThan(180);
    expect(width).toBe(340);
  }
});

test("markup in text, tool output, model ids and the file name stays text, even without the page's policy", async () => {
  const markup = `"'><img src=x onerror=console.log(1)><script>console.log(2)</script></title></style>`;
  const journal = await journalOf([say(markup), consult(markup), callTool("read", { markup })], [markup], {
    output: markup,
  });
  const hostile = journal.text.replaceAll("claude-opus-4-8", JSON.stringify(markup).slice(1, -1));
  const { page, noise } = await open(hostile, { bypassCSP: true }, '"><img src=x>.jsonl');

  expect(await page.locator("img, script, [onerror]").count()).toBe(0);
  for (const selector of [".user p", ".reply p", ".consult p", ".tool pre:last-child", "tbody .advisor-0"])
    expect(await page.locator(selector).first().textContent()).toBe(markup);
  expect(await page.title()).toContain("<img src=x>");
  expect(noise).toEqual([]);
});

test("at 10,000 messages only the turns in view are laid out, and a chart leads to any of them", async () => {
  const journal = await longJournal(10_000);
  const { page } = await open(journal.text);
  const { turns, laidOut } = await page.evaluate(() => {
    const all = [...document.querySelectorAll(".turn")];
    return {
      turns: all.length,
      laidOut: all.filter((turn) => turn.checkVisibility({ contentVisibilityAuto: true })).length,
    };
  });
  expect(turns).toBe(journal.turns);
  expect(laidOut).toBeLessThanOrEqual(150);

  await page.click(".bars a:last-child");
  await page.waitForFunction(() => {
    const target = document.querySelector("[open] > :target");
    const top = target?.getBoundingClientRect().top;
    return top > 0 && top < innerHeight;
  });
  expect(Number(page.url().split("#turn-")[1])).toBeGreaterThan(journal.turns * 0.95);
});
