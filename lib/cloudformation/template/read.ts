import { parse } from 'yaml';
import { PlumblineError } from '../../model/error.ts';
import { isObject } from '../../model/json.ts';
import type { Resource, Template } from './template.ts';

/** Throws a `PlumblineError` whose message is for the `ValidationError`, and whose issue says where. */
export function readTemplate(text: string): Template {
  const root: unknown = parse(text);
  if (!isObject(root) || !isObject(root['Resources'])) {
    throw new PlumblineError(
      'invalid_document',
      'Template format error: At least one Resources member must be defined.',
    );
  }
  const resources = new Map<string, Resource>();
  for (const [id, resource] of Object.entries(root['Resources'])) {
    if (!isObject(resource) || typeof resource['Type'] !== 'string') continue;
    const properties = isObject(resource['Properties']) ? resource['Properties'] : {};
    resources.set(id, { type: resource['Type'], properties, dependsOn: [], unheeded: [] });
  }
  return {
    parameters: new Map(),
    rules: new Map(),
    mappings: {},
    conditions: new Map(),
    resources,
    outputs: new Map(),
    locate: () => ({ line: 1, column: 1 }),
  };
}
