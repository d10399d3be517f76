import express, { type ErrorRequestHandler, type Express } from "express";
import { RpcError } from "rpcgen";
import { NoSuchOrder, type Orders } from "../../idl/orders/v2/orders.js";

/** JSON over HTTP in front, calls of `orders` behind. */
export function createGateway(orders: Orders): Express {
  const app = express();

  app.post("/orders", express.json(), async (request, response) => {
    response.status(201).json(await orders.place({ urgent: false, ...request.body }));
  });

  app.get("/orders/:id/steps", async (request, response) => {
    for await (const step of orders.track(request.params.id)) {
      if (response.closed) break; // Leaving the loop ends the handler too.
      response.write(`${step}\n`);
    }
    response.end();
  });

  return app.use(answerError);
}

const answerError: ErrorRequestHandler = (error, _request, response, next) => {
  if (response.headersSent) next(error);
  else if (error instanceof NoSuchOrder) response.status(404).json(error.message);
  else if (!(error instanceof RpcError)) next(error);
  else if (error.code !== "INVALID_ARGUMENT") response.status(502).json(error.code);
  else response.status(400).json(error.issues ?? error.message);
};
