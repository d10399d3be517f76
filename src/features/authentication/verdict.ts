import type { Locals } from "../../codec/method.js";

/** The caller's principal, perhaps with what each of its calls is to find in `context.locals`. */
export type Verdict =
  | string
  | { readonly principal: string; readonly locals?: Partial<Locals> | undefined }
  | false
  | null
  | undefined;
