import Fastify from "fastify";
import { server } from "./service.js";

const app = Fastify();
app.addContentTypeParser("avro/binary", (request, body, done) => done(null));
app.all("/rpc*", (request, reply) => {
  reply.hijack();
  server.httpHandler(Object.assign(request.raw, { body: request.body }), reply.raw);
});

await app.listen({ host: "127.0.0.1", port: 0 });
console.log(`${app.server.address().port}`);
