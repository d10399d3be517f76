/** What a project's compiler makes of the context and of `validate`. */
import { expect, test } from "vitest";
import { generateFrom } from "../support/generate.js";

const { typeErrors } = await generateFrom({
  "p.avdl": "protocol Shop { int count(string item, int least); }",
});

const PRELUDE = `
  import { RpcEndpoint, RpcService, type CallContext } from "rpcgen";
  import { ShopProtocol } from "./generated/p.js";
  const peer = { address: "", port: 0, principal: undefined };
  const bare = { signal: new AbortController().signal, deadline: undefined, metadata: {}, peer };`;

test("a context needs no locals until there are some, and schemas must fit", async () => {
  const usage = `${PRELUDE}
    import { type } from "arktype";
    import * as v from "valibot";
    import { z } from "zod";
    export const context: CallContext = bare;
    const [rpc, handlers] = [new RpcService(), { count: () => 0 }];
    rpc.serve(ShopProtocol, handlers, { validate: { count: [z.string(), v.number()] } });
    rpc.serve(ShopProtocol, handlers, { validate: { count: [undefined, type("number > 0")] } });
    // @ts-expect-error Its output is no string.
    rpc.serve(ShopProtocol, handlers, { validate: { count: [z.number()] } });
    // @ts-expect-error There is no such method.
    rpc.serve(ShopProtocol, handlers, { validate: { total: [] } });
    // @ts-expect-error Its output is no string.
    new RpcEndpoint(ShopProtocol, { validate: { count: [v.number()] } });`;
  expect(await typeErrors(usage)).toEqual([]);
});

test.each(["rpcgen", "rpcgen/web"])("Locals can be declared on %s", async (entry) => {
  const usage = `${PRELUDE}
    import * as web from "rpcgen/web";
    declare module "${entry}" {
      interface Locals { count: number }
    }
    new RpcService({ authenticate: () => ({ principal: "a", locals: { count: 1 } }) }).serve(
      ShopProtocol,
      { count: (_item, _least, { locals }) => locals.count },
      { interceptors: [{ server: ({ context }, next) => (context.locals.count++, next()) }] },
    );
    new web.RpcService().serve(ShopProtocol, { count: (_a, _b, { locals }) => locals.count });
    new RpcEndpoint(ShopProtocol);
    // @ts-expect-error A count is a number.
    new RpcService({ authenticate: () => ({ principal: "a", locals: { count: "1" } }) });
    // @ts-expect-error It lacks the locals.
    export const context: CallContext = bare;`;
  expect(await typeErrors(usage)).toEqual([]);
});
