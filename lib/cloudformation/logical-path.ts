/** The path of the nested stack that a resource is in, which is empty for the root. */
export const parentPath = (path: string): string => path.slice(0, Math.max(path.lastIndexOf('.'), 0));

export const logicalIdOf = (path: string): string => path.slice(path.lastIndexOf('.') + 1);

/** The paths of the nested stacks around a resource, outermost first. */
export function stacksAround(path: string): string[] {
  const parent = parentPath(path);
  return parent === '' ? [] : [...stacksAround(parent), parent];
}
