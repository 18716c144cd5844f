import { invalid, type CloudFormationError } from '../error.ts';

const LONGEST_NAME = 128;
const NAME = /^[a-zA-Z][-a-zA-Z0-9]*$/;
const TOKEN = /^[a-zA-Z0-9][-a-zA-Z0-9]*$/;
const LONGEST_MEMBER = 600;

/** Clients send these for what their users left out. */
function asksNothing(value: unknown): boolean {
  if (typeof value === 'object' && value !== null) return Object.values(value).every(asksNothing);
  return !value || value === 'STANDARD';
}

/** Refuses by name whatever else a request asks for. */
export function requireOnly(input: object, served: readonly string[]): void {
  const [name] =
    Object.entries(input).find(([member, value]) => !served.includes(member) && !asksNothing(value)) ?? [];
  if (name !== undefined) throw invalid(`Plumbline doesn't support the member ${name.slice(0, 64)}`);
}

export function breach(member: string, constraint: string): CloudFormationError {
  const name = member.charAt(0).toLowerCase() + member.slice(1);
  return invalid(
    `1 validation error detected: Value at '${name}' failed to satisfy constraint: Member must ${constraint}`,
  );
}

/** A name or an ARN, to look something up by. */
export function required(member: string, value: string | undefined): string {
  if (!value) throw breach(member, 'not be null');
  if (Buffer.byteLength(value) > LONGEST_MEMBER)
    throw breach(member, `have length less than or equal to ${LONGEST_MEMBER}`);
  return value;
}

function matching(member: string, value: string, pattern: RegExp): string {
  if (value.length > LONGEST_NAME) throw breach(member, `have length less than or equal to ${LONGEST_NAME}`);
  if (!pattern.test(value))
    throw breach(member, `satisfy regular expression pattern: ${pattern.source.slice(1, -1)}`);
  return value;
}

export function newName(member: string, value: string | undefined): string {
  return matching(member, required(member, value), NAME);
}

export function clientToken(member: string, value: string | undefined): string | undefined {
  return value ? matching(member, value, TOKEN) : undefined;
}

export function oneOf<const Value extends string>(
  member: string,
  value: string | undefined,
  values: readonly Value[],
): Value | undefined {
  const found = values.find((known) => known === value);
  if (value && found === undefined) throw breach(member, `satisfy enum value set: [${values.join(', ')}]`);
  return found;
}
