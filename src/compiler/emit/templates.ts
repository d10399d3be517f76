import { readdirSync, readFileSync } from "node:fs";
import { once } from "../collections.js";
import { withLineFeeds } from "../paths.js";
import Handlebars from "handlebars";

const FOLDER = new URL("../../../templates/", import.meta.url);

/** What a template reads. Rendering throws if a slot has no value here. */
export type View = Record<string, unknown>;

const handlebars = Handlebars.create();

/** @param name A path below templates/, without the extension. */
export function loadTemplate(name: string): Handlebars.TemplateDelegate {
  const text = withLineFeeds(readFileSync(new URL(`${name}.hbs`, FOLDER), "utf8"));
  return handlebars.compile(text, { strict: true, noEscape: true });
}

/** Each file is a partial, named after it. */
export const moduleTemplate = once(() => {
  const names = readdirSync(FOLDER).flatMap((file) => /^(.+)\.hbs$/.exec(file)?.[1] ?? []);
  for (const name of names) handlebars.registerPartial(name, loadTemplate(name));
  return loadTemplate("module");
});
