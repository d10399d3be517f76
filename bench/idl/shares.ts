import type { Int, RpcGateway } from "rpcgen";

/** Each call, and each item of a stream, costs the server one turn of the same work. */
export interface Shares extends RpcGateway {
  ask(): Promise<void>;
  tell(line: string): void;
  download(count: Int): AsyncIterable<Uint8Array>;
  upload(chunks: AsyncIterable<Uint8Array>): Promise<void>;
}
