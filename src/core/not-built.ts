export function notBuilt(..._arguments: unknown[]): never {
  throw new Error("This part is not built yet.");
}
