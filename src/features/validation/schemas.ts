/** What rpcgen needs of a Standard Schema (standardschema.dev), such as one of zod, valibot or arktype. */
export interface StandardSchema<Output = unknown> {
  readonly "~standard": {
    readonly validate: (value: unknown) => SchemaResult<Output> | Promise<SchemaResult<Output>>;
  };
}

export type SchemaResult<Output> =
  | { readonly value: Output; readonly issues?: undefined }
  | { readonly issues: readonly StandardIssue[] };

export interface StandardIssue {
  readonly message: string;
  readonly path?: readonly (PropertyKey | { readonly key: PropertyKey })[] | undefined;
}

/** A streamed parameter's schema is for one item. */
type SchemaFor<Parameter> = StandardSchema<
  [Parameter] extends [AsyncIterable<infer Item>] ? Item : Parameter
>;

type SchemasFor<Parameters> = {
  readonly [At in keyof Parameters]?: SchemaFor<Parameters[At]> | undefined;
};

/** For each method, a schema or `undefined` for each parameter. */
export type Validators<Handlers> = {
  readonly [Key in keyof Handlers]?: Handlers[Key] extends (
    ...args: [...infer Parameters, infer _Context]
  ) => unknown
    ? SchemasFor<Parameters> | undefined
    : never;
};
