/** What an input file offers: its gateways and its exported types. */
import { ts } from "ts-morph";
import type { SourceFile } from "../diagnostics.js";
import type { Protocol, TypeAlias } from "../model/modules.js";
import { expressionOf, type Exported } from "./exports.js";
import { lowerGateway } from "./gateways.js";
import { documented } from "./jsdoc.js";
import type { Lowering } from "./lowering.js";
import { placeOf } from "./places.js";
import type { ShapeReader } from "./shape-reader.js";
import { isNever } from "./shapes.js";
import {
  basesOf,
  isGateway,
  isTypeDeclaration,
  typeParametersOf,
  type TypeDeclaration,
} from "./symbols.js";
import { writtenBases } from "./written.js";

export interface Roots {
  source: SourceFile;
  protocols: Protocol[];
  /** Some may turn out to be impossible to carry. */
  exports: TypeAlias[];
}

/** @param inputs The paths of all the run's inputs. A gateway that one of them declares stays there. */
export function lowerRoots(
  reader: ShapeReader,
  lowering: Lowering,
  file: ts.SourceFile,
  inputs: Set<string>,
): Roots {
  const { checker, sources, exports } = reader.context;
  const roots: Roots = { source: sources.fileOf(file), protocols: [], exports: [] };
  const gateways = new Set<TypeDeclaration>();
  for (const exported of inWrittenOrder(exports.of(file), file)) {
    const node = exported.symbol.declarations?.find(isTypeDeclaration);
    if (node === undefined || typeParametersOf(node).length > 0) continue;
    const type = checker.getDeclaredTypeOfSymbol(exported.symbol);
    const home = node.getSourceFile();
    if (!isGateway(checker, type))
      roots.exports.push(...lowerExport(reader, lowering, exported, node));
    else if (
      home === file ||
      (!inputs.has(sources.fileOf(home).path) && exported.symbol.name !== "RpcGateway")
    ) {
      gateways.add(node);
    }
  }
  for (const node of gateways) {
    const syntax = ts.isTypeAliasDeclaration(node) ? [node.type] : writtenBases(node);
    const fault = syntax.map((part) => reader.unresolved.find(part)).find(Boolean);
    if (fault)
      sources.diagnostics.error(
        fault.location,
        `"${node.name!.text}" ${fault.problem}`,
        fault.help,
      );
    roots.protocols.push(lowerGateway(reader, lowering, node));
  }
  refuseHiddenGateways(reader, file);
  return roots;
}

/** The checker lists a module's exports in the order that it bound them. */
function inWrittenOrder(all: Exported[], file: ts.SourceFile): Exported[] {
  const position = ({ symbol }: Exported): number =>
    symbol.declarations?.find((node) => isTypeDeclaration(node) && node.getSourceFile() === file)
      ?.pos ?? file.end;
  return all.toSorted((a, b) => position(a) - position(b));
}

function lowerExport(
  reader: ShapeReader,
  lowering: Lowering,
  exported: Exported,
  node: TypeDeclaration,
): TypeAlias[] {
  const { checker } = reader.context;
  const shape = reader.readDeclaration(node, checker.getDeclaredTypeOfSymbol(exported.symbol));
  if (isNever(shape)) return [];
  const declaration = reader.declaration(node)!;
  const declared = expressionOf(exported);
  const name = exported.path
    .map((step) => (step === "default" ? declaration.identifier : step))
    .join("_");
  const type = lowering.root(shape, placeOf(declaration, declared));
  const { location, annotations } = declaration;
  return [{ name, type, declared, location, ...documented(annotations) }];
}

function refuseHiddenGateways({ context }: ShapeReader, file: ts.SourceFile): void {
  const { checker, sources, exports } = context;
  const gateways = file.statements
    .filter(ts.isInterfaceDeclaration)
    .map((node) => ({ node, type: checker.getTypeAtLocation(node) }))
    .filter(({ node, type }) => node.heritageClauses && isGateway(checker, type));
  const bases = new Set(
    gateways.flatMap(({ type }) => basesOf(checker, type).map(({ symbol }) => symbol)),
  );
  for (const { node, type } of gateways) {
    if (node.typeParameters || bases.has(type.symbol) || exports.find(type.symbol)) continue;
    const message = `the gateway "${node.name.text}" is not exported`;
    sources.diagnostics.error(
      sources.locate(node),
      message,
      "export it: its stub is generated to implement it",
    );
  }
}
