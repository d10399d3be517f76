import { expect, test } from "vitest";
import { project } from "./project.js";

const SHOP = `
/** Sells things. */
protocol Shop {
  error Gone {}
  /** What is sold. */
  record Item { /** In cents. */ long price = 5; string @deprecated("use price") label; }
  /** Finds one. */
  Item find(/** Its number. */ int id = 1) throws Gone;
  @deprecated("use find") void look() throws Gone;
}`;

test("prints docs, defaults, deprecations and errors, the same each time", () => {
  const { run } = project({ "idl/shop.avdl": SHOP, "idl/a.avdl": "protocol A { void ping(); }" });
  const { stdout, stderr } = run("openapi");
  expect(stderr).toBe("");
  expect(run("openapi", "idl/shop.avdl", "idl/a.avdl").stdout).toBe(stdout);
  const { tags, paths, components } = JSON.parse(stdout);
  expect(tags).toEqual([{ name: "A" }, { name: "Shop", description: "Sells things." }]);
  expect(paths["/Shop/look"].post.deprecated).toBe(true);
  const { description, requestBody, responses } = paths["/Shop/find"].post;
  expect([description, requestBody.required]).toEqual(["Finds one.", false]);
  const { id } = requestBody.content["application/json"].schema.properties;
  expect(id).toMatchObject({ description: "Its number.", default: 1 });
  expect(Object.keys(responses)).toEqual(["200", "422", "default"]);
  expect(Object.keys(components.schemas).sort()).toEqual(["Gone", "Item", "RpcError"]);
  expect(components.schemas.Item).toMatchObject({
    description: "What is sold.",
    properties: { price: { description: "In cents.", default: "5" }, label: { deprecated: true } },
    required: ["label"],
  });
});

test("inputs without a protocol are an error", () => {
  const { status, stdout, stderr } = project({ "idl/e.avdl": "schema E; enum E { A }" }).run(
    "openapi",
  );
  expect([status, stdout, stderr]).toEqual([1, "", expect.stringContaining("no protocol")]);
});

test("two protocols of one name get paths of their own, with a warning", () => {
  const text = "protocol A { void ping(); }";
  const { stdout, stderr } = project({ "idl/1/a.avdl": text, "idl/2/a.avdl": text }).run("openapi");
  expect(Object.keys(JSON.parse(stdout).paths)).toEqual(["/A/ping", "/A_2/ping"]);
  expect(stderr).toContain('serve it with the id "A_2"');
});
