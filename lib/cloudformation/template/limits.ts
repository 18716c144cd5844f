export const TEMPLATE_LIMITS = {
  /** One template's text, as in AWS. */
  bytes: 2 ** 20,
  /** Room for that much JSON, indented or not. */
  tokens: 750_000,
  /** Of a stack with those nested in it, as in AWS. One template may have them all, where AWS allows it 500. */
  resources: 2500,
  nestedDepth: 10,
  valueDepth: 128,
  parameterLength: 4096,
  exportNameLength: 255,
  exportValueLength: 1024,
  /** All that a stack's functions take and give. Nested calls could otherwise double it again and again. */
  evaluatedBytes: 64 * 2 ** 20,
} as const;
