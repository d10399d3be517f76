/** Reads a type, and orders and names the members of its unions by the syntax that gave it. */
import { ts } from "ts-morph";
import { getOrAdd } from "../collections.js";
import { readAtom, UNRESOLVABLE } from "./atoms.js";
import { Conversions } from "./conversions.js";
import { declare, instantiate } from "./declarations.js";
import { enumMemberOf, readEnumMembers } from "./enums.js";
import { tagsNamed } from "./jsdoc.js";
import { invalid, isCompound, scalar, union, type Declaration, type Shape } from "./shapes.js";
import { membersOf, partsOf, type Context, type TypeDeclaration } from "./symbols.js";
import { sortTypes } from "./type-order.js";
import { UnresolvedNames } from "./unresolved.js";
import {
  exactType,
  isInstance,
  NO_BINDINGS,
  referencedSymbol,
  unwrapOnce,
  type Argument,
  type Written,
} from "./written.js";

/** Members of a union, as the checker has them. */
type Pool = ReadonlySet<ts.Type>;

/** A shape, and the members that it stands for. */
interface Arranged {
  shape: Shape;
  covers: readonly ts.Type[];
}

const NULLISH = ts.TypeFlags.Null | ts.TypeFlags.Undefined | ts.TypeFlags.Void;

/** Of type arguments within type arguments. Only a type that is its own argument has more. */
const MAX_ARGUMENT_DEPTH = 10;

export class ShapeReader {
  readonly context: Context;
  readonly unresolved: UnresolvedNames;
  readonly conversions: Conversions;
  /** Shapes that are the same wherever they are used, by the declaration or the type. */
  readonly known = new Map<ts.Node | ts.Type, Shape>();
  readonly #checker: ts.TypeChecker;
  readonly #declarations = new Map<ts.Node, Declaration>();
  readonly #openAliases = new Set<ts.Node>();
  #argumentDepth = 0;

  constructor(context: Context) {
    this.context = context;
    this.#checker = context.checker;
    this.unresolved = new UnresolvedNames(context);
    this.conversions = new Conversions(context.checker);
  }

  /**
   * The syntax is only a hint: what does not match the type is ignored.
   * @param trusted Whether the syntax surely gave the type, so that it counts where it cannot be checked.
   */
  read(type: ts.Type, written?: Written, trusted = true): Shape {
    const fault = written && this.unresolved.find(written.node);
    return fault ? invalid(fault) : this.#arrangeAll(membersOf(type), written, trusted);
  }

  readDeclaration(node: TypeDeclaration, type: ts.Type): Shape {
    if (!ts.isTypeAliasDeclaration(node)) return this.read(type);
    const fault = this.unresolved.find(node.type);
    if (fault) return invalid(fault);
    const body = { node: node.type, bindings: NO_BINDINGS };
    return this.#readAlias(node, body, membersOf(type));
  }

  /** Nothing for an instance of a generic that has no name of its own. */
  declaration(node: TypeDeclaration, bindings = NO_BINDINGS): Declaration | undefined {
    const generic = getOrAdd(this.#declarations, node, () => declare(this.context, node));
    if (bindings.size > 0 && this.#argumentDepth > MAX_ARGUMENT_DEPTH) return undefined;
    this.#argumentDepth++;
    const typeArguments = [...bindings.values()].map((argument) => ({
      shape: this.#readArgument(argument),
      written: argument.written,
    }));
    const instance = instantiate(this.context, generic, typeArguments);
    this.#argumentDepth--;
    return instance;
  }

  #readArgument(argument: Argument): Shape | undefined {
    const { type, written } = argument;
    const isValue = written !== undefined && ts.isTypeQueryNode(written.node);
    return !type || isValue ? undefined : (argument.shape ??= this.read(type, written));
  }

  #arrangeAll(members: readonly ts.Type[], written: Written | undefined, trusted: boolean): Shape {
    const [converted, left] = this.conversions.findUnion(members) ?? [];
    if (converted)
      return left!.length === 0
        ? converted
        : union([converted, this.#arrangeAll(left!, written, false)]);
    const arranged = written && this.#arrange(new Set(members), written, trusted);
    const covered = new Set(arranged?.covers);
    const others = this.#unwritten(members.filter((member) => !covered.has(member)));
    return union(arranged ? [arranged.shape, ...others] : others);
  }

  #arrange(pool: Pool, written: Written, trusted: boolean): Arranged | undefined {
    const exact = exactType(this.#checker, written);
    const step = unwrapOnce(this.#checker, written);
    if (exact === undefined && step?.written) {
      const inner = this.#arrange(pool, step.written, trusted);
      if (!inner || !step.alias) return inner;
      return { ...inner, shape: this.#named(inner.shape, step.alias, step.written) };
    }
    if (ts.isUnionTypeNode(written.node)) return this.#arrangeUnion(pool, written, trusted);
    const covers = this.#covered(pool, written, exact, trusted);
    if (covers.length === 0) return undefined;
    if (step === undefined) return { shape: this.#leaf(covers, written), covers };
    const isWhole = exact !== undefined && covers.length === membersOf(exact).length;
    const shape =
      step.alias && isWhole
        ? this.#readAlias(step.alias, step.written!, covers)
        : this.#arrangeAll(
            covers,
            step.alias && !isUnion(step.written) ? undefined : step.written,
            true,
          );
    return { shape, covers };
  }

  #arrangeUnion(pool: Pool, { node, bindings }: Written, trusted: boolean): Arranged | undefined {
    const members = (node as ts.UnionTypeNode).types;
    // `Partial<T> | null` leaves no doubt about which member the first part gave.
    const isAlone = members.filter((member) => !isNullSyntax(member)).length === 1;
    const parts = members.flatMap(
      (member) => this.#arrange(pool, { node: member, bindings }, trusted && isAlone) ?? [],
    );
    if (parts.length === 0) return undefined;
    return {
      shape: union(parts.map(({ shape }) => shape)),
      covers: parts.flatMap(({ covers }) => covers),
    };
  }

  /** The members of the pool that the syntax gave. */
  #covered(pool: Pool, written: Written, exact: ts.Type | undefined, trusted: boolean): ts.Type[] {
    if (exact) {
      const found = membersOf(exact).filter((member) => pool.has(member));
      if (found.length > 0 || !ts.isTypeLiteralNode(written.node)) return found;
    }
    if (trusted && !exact) return [...pool].filter(({ flags }) => !(flags & NULLISH));
    const generic = this.#checker.getTypeFromTypeNode(written.node);
    if (generic.flags & ts.TypeFlags.TypeParameter) return [];
    return [...pool].filter((member) =>
      isInstance(this.#checker, generic, member, written.bindings),
    );
  }

  #readAlias(alias: ts.TypeAliasDeclaration, body: Written, members: readonly ts.Type[]): Shape {
    if (alias.typeParameters)
      return this.#named(this.#arrangeAll(members, body, true), alias, body);
    const known = this.known.get(alias);
    if (known) return known;
    // An alias may be a type argument within itself, where only its name is needed.
    if (this.#openAliases.has(alias)) {
      return { ...invalid(UNRESOLVABLE), declaration: this.declaration(alias) };
    }
    this.#openAliases.add(alias);
    const shape = this.#named(this.#arrangeAll(members, body, true), alias, body);
    this.#openAliases.delete(alias);
    this.known.set(alias, shape);
    return shape;
  }

  /** An alias names what has no name yet. One of a primitive or of a named type leaves no trace. */
  #named(shape: Shape, alias: ts.TypeAliasDeclaration, body: Written): Shape {
    if (!isCompound(shape) && shape.kind !== "union" && shape.kind !== "literal") return shape;
    const declaration = this.declaration(alias, body.bindings);
    if (declaration === undefined) return shape;
    const isRenamed = tagsNamed(declaration.annotations, "name", "namespace").length > 0;
    if (shape.declaration?.provisional === false && !isRenamed) return shape;
    const provisional = declaration.generic && !ts.isTypeLiteralNode(body.node) && !isUnion(body);
    return { ...shape, declaration: { ...declaration, provisional } };
  }

  #leaf(members: readonly ts.Type[], written: Written): Shape {
    const [first] = members;
    if (members.length === 1 && !enumMemberOf(first!)) return readAtom(this, first!, written);
    if (ts.isIntersectionTypeNode(written.node)) return this.#distributed(members, written);
    const isMember =
      referencedSymbol(this.#checker, written.node)?.flags === ts.SymbolFlags.EnumMember;
    return union(isMember ? readEnumMembers(this, members, false) : this.#unwritten(members));
  }

  /** `Base & (A | B)` is a union, in the order of `A | B`. */
  #distributed(members: readonly ts.Type[], { node, bindings }: Written): Shape {
    const order = (node as ts.IntersectionTypeNode).types.flatMap((part) => {
      const written = { node: part, bindings };
      const type = exactType(this.#checker, written);
      const arranged = type?.isUnion()
        ? this.#arrange(new Set(type.types), written, true)
        : undefined;
      return arranged ? [this.#writtenOrder(type as ts.UnionType, arranged.shape)] : [];
    });
    const ranks = new Map(
      members.map((member) => {
        const parts = partsOf(member);
        const positions = order.map((ids) =>
          ids.findIndex((all) => all.every((one) => parts.includes(one))),
        );
        return [this.context.sources.idOf(member), positions];
      }),
    );
    const rank = (a: Shape, b: Shape): number =>
      ranks
        .get(a.id)
        ?.map((position, index) => position - (ranks.get(b.id)?.[index] ?? position))
        .find(Boolean) ?? 0;
    return union(this.#unwritten(members).sort(rank));
  }

  /** The members of a union in the order of its shape, each as the parts of an intersection. */
  #writtenOrder(type: ts.UnionType, shape: Shape): (readonly ts.Type[])[] {
    if (shape.kind === "union")
      return shape.members.flatMap((one) => this.#writtenOrder(type, one));
    const member = type.types.find((one) => this.context.sources.idOf(one) === shape.id);
    return member ? [partsOf(member)] : [];
  }

  /** Members for which no syntax is known are sorted by what they are. */
  #unwritten(members: readonly ts.Type[]): Shape[] {
    const isBoolean = ({ flags }: ts.Type): boolean => Boolean(flags & ts.TypeFlags.BooleanLiteral);
    const hasBoth = members.filter(isBoolean).length === 2;
    const plain = members.filter(
      (member) => !enumMemberOf(member) && !(hasBoth && isBoolean(member)),
    );
    return [
      ...readEnumMembers(this, members.filter(enumMemberOf), true),
      ...(hasBoth ? [scalar("boolean")] : []),
      ...sortTypes(this.#checker, plain).map((member) => readAtom(this, member, undefined)),
    ];
  }
}

function isUnion(written: Written | undefined): boolean {
  return written !== undefined && ts.isUnionTypeNode(written.node);
}

function isNullSyntax(node: ts.Node): boolean {
  const isNull = ts.isLiteralTypeNode(node) && node.literal.kind === ts.SyntaxKind.NullKeyword;
  return isNull || node.kind === ts.SyntaxKind.UndefinedKeyword;
}
