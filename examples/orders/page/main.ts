import { AccountsProtocol, OrdersProtocol, type Order } from "@shop/contracts";
import { connect, RpcError } from "rpcgen/web";

const accounts = connect(AccountsProtocol, "/rpc");
// The socket opens with the first call, and so after the login has set its cookie.
const orders = connect(OrdersProtocol, `${location.origin.replace("http", "ws")}/rpc`);

const [loginForm, orderForm] = document.forms;
const notice = document.querySelector("p")!;

onSubmit(loginForm, async (fields) => {
  await accounts.logIn(String(fields.get("user")));
  [loginForm.hidden, orderForm.hidden] = [true, false];
  for (const order of await orders.list()) show(order).catch(complain);
});

onSubmit(orderForm, async (fields) => {
  const [item, quantity] = [String(fields.get("item")), Number(fields.get("quantity"))];
  await show(await orders.place({ item, quantity }));
});

async function show({ id, item, quantity }: Order): Promise<void> {
  const row = document.querySelector("template")!.content.children[0].cloneNode(true) as Element;
  const [input, bar] = [row.querySelector("input")!, row.querySelector("progress")!];
  row.querySelector("b")!.textContent = `${quantity} × ${item}`;
  input.onchange = () => orders.attach(id, piecesOf(input.files![0], bar)).catch(complain);
  document.querySelector("ul")!.prepend(row);
  for await (const step of orders.track(id)) row.querySelector("output")!.value = step;
}

/** A piece is read only when the server can take it, so the bar shows true progress. */
async function* piecesOf(file: File, bar: HTMLProgressElement): AsyncIterable<Uint8Array> {
  for (let at = 0; at < file.size; at += 2 ** 16) {
    yield new Uint8Array(await file.slice(at, at + 2 ** 16).arrayBuffer());
    bar.value = (at + 2 ** 16) / file.size;
  }
}

function onSubmit(form: HTMLFormElement, act: (fields: FormData) => Promise<void>): void {
  form.onsubmit = (event) => {
    event.preventDefault();
    notice.textContent = "";
    act(new FormData(form)).catch(complain);
  };
}

function complain(error: Error): void {
  const issues = error instanceof RpcError ? error.issues : undefined;
  notice.textContent = issues?.map(({ message }) => message).join(", ") ?? error.message;
}
