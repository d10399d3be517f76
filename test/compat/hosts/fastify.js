import Fastify from "fastify";
import { server } from "./service.js";

const app = Fastify();
app.addContentTypeParser("avro/binary", (request, body, done) => done(null));
app.all("/rpc/:endpoint?", (request, reply) => {
  reply.hijack();
  server.httpHandler(request.raw, reply.raw);
});

await app.listen({ host: "127.0.0.1", port: 0 });
console.log(`${app.server.address().port}`);
