import { readdirSync, readFileSync } from "node:fs";
import Handlebars from "handlebars";

const FOLDER = new URL("../../../templates/", import.meta.url);

/** What a template reads. Rendering throws if a slot has no value here. */
export type View = Record<string, unknown>;

let moduleTemplate: Handlebars.TemplateDelegate | undefined;

export function renderModule(view: View): string {
  return (moduleTemplate ??= loadTemplates())(view);
}

/** Each file is a partial, named after it. */
function loadTemplates(): Handlebars.TemplateDelegate {
  const handlebars = Handlebars.create();
  const compile = (text: string): Handlebars.TemplateDelegate =>
    handlebars.compile(text, { strict: true, noEscape: true });
  for (const file of readdirSync(FOLDER).filter((name) => name.endsWith(".hbs"))) {
    // A checkout on Windows may have other line ends.
    const text = readFileSync(new URL(file, FOLDER), "utf8").replaceAll("\r\n", "\n");
    handlebars.registerPartial(file.replace(/\.hbs$/, ""), compile(text));
  }
  return compile("{{> module}}");
}
