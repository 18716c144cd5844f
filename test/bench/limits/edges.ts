// The limits that are too heavy to reach in a test.
import type { Files } from './capped.ts';

export interface Edge {
  name: string;
  limit: number;
  /** What the refusal must say. */
  named: RegExp;
  command: string;
  files(amount: number): Files;
}

const MIB = 2 ** 20;

export const repeated = (count: number, make: (index: number) => string, between = '') =>
  Array.from({ length: Math.floor(count) }, (_, index) => make(index)).join(between);

export const PROJECT = 'version: 1\nkind: Project\nmetadata:\n  name: shop\n';

export const appNumber = (index: number, more = '') => `version: 1
kind: App
metadata:
  name: app-${index}
spec:
  project: shop
  service:
    image: registry.example.com/app-${index}:1
    port: 8080
${more}`;

/** As many pieces as fit, and then spaces. The pieces are of one length, or grow slowly. */
function filledTo(bytes: number, start: string, piece: (index: number) => string, end = '') {
  const pieces = [start];
  let room = bytes - start.length - end.length;
  for (let next = piece(0); next.length <= room; next = piece(pieces.length - 1)) {
    pieces.push(next);
    room -= next.length;
  }
  return pieces.join('') + ' '.repeat(room) + end;
}

const ENV = `    env:\n${repeated(60, (index) => `      SETTING_${index}: value number ${index}\n`)}`;
const server = (index: number) =>
  `resource "aws_instance" "web_${index}" {\n  instance_type = "m5.large"\n  tags = { Name = "web-${index}" }\n}\n`;
const stateEntry = (index: number) =>
  JSON.stringify({
    mode: 'managed',
    type: 'aws_iam_role',
    name: `r${index}`,
    instances: [{ attributes: { name: `r${index}`, assume_role_policy: 'Allow this. '.repeat(300) } }],
  });

export const EDGES: Edge[] = [
  {
    name: '32 MiB of documents',
    limit: 32 * MIB,
    named: /32 MiB/,
    command: 'plan -f apps.yaml --stack shop',
    files: (bytes) => ({ 'apps.yaml': filledTo(bytes, PROJECT, (index) => `---\n${appNumber(index, ENV)}`) }),
  },
  {
    name: '10,000 files',
    limit: 10_000,
    named: /10,000 files/,
    command: 'plan -f apps --stack shop',
    files: (count) =>
      Object.fromEntries(
        Array.from({ length: count }, (_, index) => [
          `apps/${index}.yaml`,
          index ? appNumber(index) : PROJECT,
        ]),
      ),
  },
  {
    name: '50,000 documents',
    limit: 50_000,
    named: /50,000 documents/,
    command: 'plan -f apps.yaml --stack shop',
    files: (count) => ({
      'apps.yaml': repeated(count, (index) => (index ? appNumber(index) : PROJECT), '---\n'),
    }),
  },
  {
    name: '4 MiB of Terraform code in a file',
    limit: 4 * MIB,
    named: /4 MiB/,
    command: 'cost .',
    files: (bytes) => ({ 'main.tf': filledTo(bytes, '', server) }),
  },
  {
    name: '100,000 instances in Terraform code',
    limit: 100_000,
    named: /100,000 instances/,
    command: 'cost .',
    files: (count) => ({ 'main.tf': `resource "aws_eip" "a" {\n  count = ${count}\n}\n` }),
  },
  {
    name: '256 MiB of state to price',
    limit: 256 * MIB,
    named: /256 MiB/,
    command: 'cost terraform.tfstate',
    files: (bytes) => ({
      'terraform.tfstate': filledTo(
        bytes,
        `{"version": 4, "resources": [${stateEntry(-1)}`,
        (index) => `,${stateEntry(index)}`,
        ']}',
      ),
    }),
  },
  {
    name: '1 MiB of template, as the CDK writes it',
    limit: MIB,
    named: /1 MiB/,
    command: 'cost template.json',
    files(bytes) {
      const Tags = Array.from({ length: 20 }, (_, index) => ({ Key: `k${index}`, Value: { Ref: 'Bus' } }));
      const queue = JSON.stringify({ Type: 'AWS::SQS::Queue', Properties: { Tags } }, undefined, 1);
      const start = '{"Resources": {"Bus": {"Type": "AWS::SNS::Topic"}';
      return { 'template.json': filledTo(bytes, start, (index) => `,\n"Q${index}": ${queue}`, '}}') };
    },
  },
];
