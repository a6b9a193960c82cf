import { existsSync, readdirSync, readFileSync } from "node:fs";
import { expect, test } from "vitest";

const root = new URL("../", import.meta.url);
const read = (path) => readFileSync(new URL(path, root), "utf8");
const pages = readdirSync(new URL("docs", root))
  .filter((name) => name.endsWith(".md"))
  .map((name) => `docs/${name}`);

test.each(["README.md", ...pages])("the links of %s lead somewhere", (page) => {
  const links = [
    ...read(page)
      .replace(/```.*?```/gs, "")
      .matchAll(/\]\((?!https?:)([^)]+)\)/g),
  ].map(([, link]) => new URL(link, new URL(page, root)));
  const anchorsOf = (url) =>
    [...readFileSync(url, "utf8").matchAll(/^#+ (.*)/gm)].map(
      ([, title]) =>
        `#${title
          .toLowerCase()
          .replace(/[^\w -]/g, "")
          .replace(/ /g, "-")}`,
    );
  expect(
    links.filter((url) => !existsSync(url) || (url.hash && !anchorsOf(url).includes(url.hash))).map(String),
  ).toEqual([]);
});

test("the README lists every page, and the reference every error code", () => {
  expect(pages.filter((page) => !read("README.md").includes(`(${page})`))).toEqual([]);
  const codes = [...read("src/protocol/errors.ts").matchAll(/\| "(\w+)"/g)].map(([, code]) => code);
  expect(codes.length).toBeGreaterThan(10);
  expect(codes.filter((code) => !read("docs/reference.md").includes(`\`${code}\``))).toEqual([]);
});
