// An optional property each lets rpcgen tell these apart, while any number stays assignable.

/** A number that travels as Avro's 32-bit `int`. */
export type Int = number & { readonly __avroInt?: true };
/** A safe integer that travels as Avro's `long`. For all 64 bits, use `bigint`. */
export type Long = number & { readonly __avroLong?: true };
/** A number that is rounded to Avro's 32-bit `float`. */
export type Float = number & { readonly __avroFloat?: true };
