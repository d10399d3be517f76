export * from "./generated/accounts.js";
export * from "./generated/orders.js";
export * from "./generated/schemas.js";
export * from "./idl/orders.js";
export * from "./idl/schemas.js";
