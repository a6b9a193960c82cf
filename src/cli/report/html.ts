/** Markup can only be written in an `html` template, and all that is put into one is escaped. */
import { printable } from "../printable.ts";

export class Html {
  readonly markup: string;

  constructor(markup: string) {
    this.markup = markup;
  }
}

/** `false` and `undefined` leave nothing. */
export type Content = Html | string | number | false | undefined | readonly Content[];

const ENTITIES: Record<string, string> = { "&": "&amp;", "<": "&lt;", ">": "&gt;", '"': "&quot;" };

/** Most values are plain words, and one look at them is enough. */
const SUSPECT = /[&<>"]|[^ -~]/;

/** An attribute's value must stand in double quotes. */
export function html(strings: TemplateStringsArray, ...values: Content[]): Html {
  let markup = strings[0] as string;
  for (let index = 0; index < values.length; index++) markup += render(values[index]) + strings[index + 1];
  return new Html(markup);
}

function render(content: Content): string {
  if (content instanceof Html) return content.markup;
  if (content === false || content === undefined) return "";
  if (Array.isArray(content)) return content.map(render).join("");
  const text = String(content);
  if (!SUSPECT.test(text)) return text;
  return printable(text).replace(/[&<>"]/g, (character) => ENTITIES[character] as string);
}
