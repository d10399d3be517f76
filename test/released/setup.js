/**
 * Prepares three projects for each release:
 * - `old` has the release's package, and the code that it generates;
 * - `today` has today's package, and the code that it generates;
 * - `upgraded` has today's package, and the code that the release generated.
 */
import { cpSync, rmSync } from "node:fs";
import { join } from "node:path";
import { newProject, rpcgen, tsc } from "./projects.js";
import { buildCommit, install, RELEASES, ROOT } from "./releases.js";

const folders = [];

async function generated(checkout) {
  const project = newProject(checkout);
  folders.push(project);
  await install(checkout, project);
  await rpcgen(project, ["generate"]);
  await rpcgen(project, ["generate", "idl/zoo.avdl", "--long=number", "--out=generated-numbers"]);
  // compile.test.js checks the types, so that an error there fails one test and not all.
  await tsc(project, "--noCheck");
  return project;
}

function upgrade(old, today) {
  const project = newProject(ROOT);
  folders.push(project);
  const copy = (from, path) => cpSync(join(from, path), join(project, path), { recursive: true });
  copy(today, "node_modules");
  for (const path of ["generated", "generated-numbers", "out"]) copy(old, path);
  return project;
}

function removeProjects() {
  for (const folder of folders.splice(0)) rmSync(folder, { recursive: true, force: true });
}

export default async function setup({ provide }) {
  try {
    const releases = [];
    const today = await generated(ROOT);
    for (const commit of RELEASES) {
      const checkout = await buildCommit(commit);
      const old = await generated(checkout);
      releases.push({ commit, checkout, old, today, upgraded: upgrade(old, today) });
    }
    provide("releases", releases);
    return removeProjects;
  } catch (error) {
    removeProjects();
    throw error;
  }
}
