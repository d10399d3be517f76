/** Changes between two matching types that hold no others, where only some values are at risk. */
import { needsRescaling } from "../../codec/resolution/rules.js";
import { logicalOf, type Schema } from "../../codec/resolution/schema.js";
import type { PrimitiveType, Type } from "../model/types.js";
import type { Change } from "./findings.js";

/** `reason` continues "the field changed from A to B: ". */
type Risk = { severity: Change["severity"]; reason: string } | undefined;

const error = (reason: string): Risk => ({ severity: "error", reason });
const warning = (reason: string): Risk => ({ severity: "warning", reason });

export function schemaRisk(writer: Schema, reader: Schema): Risk {
  const from = logicalOf(writer);
  const to = logicalOf(reader);
  if (from && to && needsRescaling(writer, reader)) {
    const losesDigits = to.precision > 0 && to.precision - to.scale < from.precision - from.scale;
    return to.scale < from.scale || losesDigits
      ? error("a value that does not convert exactly fails")
      : warning("rpcgen converts its values, but other Avro libraries misread them");
  }
  const change = `${writer.kind} ${reader.kind}`;
  if (change === "bytes string") return error("bytes that are not UTF-8 fail");
  if (["int float", "long float", "long double"].includes(change)) {
    return warning("large integers are rounded");
  }
  if (to?.precision && !from) return error("bytes that are no such decimal fail");
  if (to && !from) return warning(`plain values are taken to be ${to.name}`);
  return undefined;
}

/** What the reader's decoder refuses, though the Avro type allows it. */
export function viewRisk(writer: Type, reader: Type): Risk {
  const from = (writer as PrimitiveType).view;
  const to = (reader as PrimitiveType).view;
  if (to?.as === "literals") {
    if (from?.as !== "literals") return error(`only ${to.values.join(", ")} can be read`);
    const allowed = new Set(to.values.map(String));
    const unknown = from.values.filter((value) => !allowed.has(String(value)));
    return unknown.length > 0 ? error(`one version lacks ${unknown.join(", ")}`) : undefined;
  }
  if (to?.as === "json" && from?.as !== "json") return error("text that is not JSON fails");
  if (writer.kind === "long" && from === undefined) {
    if (to?.as === "number") return error("a bigint beyond 2^53 does not fit a number");
    if (to?.as === "timestamp") return error("a value beyond the range of a Date fails");
  }
  return undefined;
}
