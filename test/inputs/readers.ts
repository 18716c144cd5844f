// Every reader of users' files, with a sample that it reads and a command that shows what it read.
import { planOf, refers } from '../cost/plans.ts';

export type Syntax = 'YAML' | 'JSON' | 'HCL' | 'dotenv';

export interface Reader {
  name: string;
  syntax: Syntax;
  file: string;
  /** It has an indented line, a value in double quotes, and an é. */
  sample: string;
  /** The other files that the command needs. */
  beside?: Record<string, string>;
  command: string;
}

const json = (value: unknown) => `${JSON.stringify(value, undefined, 2)}\n`;

const PROJECT = 'version: 1\nkind: Project\nmetadata:\n  name: shop\n---\n';
const APP = 'version: 1\nkind: App\nmetadata:\n  name: web\nspec:\n  project: shop\n';
const WITH_VARIABLES = {
  'app.yaml': `${PROJECT}${APP}  service:\n    image: nginx:\${{ env.TAG }}\n    labels:\n      town: \${{ env.TOWN }}\n`,
};

const SERVER = {
  instance_type: 'm5.large',
  availability_zone: 'us-east-1a',
  root_block_device: [{ volume_size: 50 }],
  tags: { Town: 'Orléans' },
};
const PLAN = json(
  planOf([
    { address: 'aws_instance.web', before: SERVER, after: { ...SERVER, instance_type: 'm5.xlarge' } },
    {
      address: 'aws_eip.web',
      after: {},
      unknown: { instance: true },
      expressions: { instance: refers('aws_instance.web.id', 'aws_instance.web') },
    },
    { address: 'module.jobs.aws_sqs_queue.in', after: { fifo_queue: false } },
  ]),
);
const STATE = json({
  version: 4,
  terraform_version: '1.11.0',
  serial: 1,
  lineage: 'one',
  outputs: { town: { value: 'Orléans', type: 'string' } },
  resources: [
    {
      mode: 'managed',
      type: 'aws_instance',
      name: 'web',
      provider: 'provider["registry.terraform.io/hashicorp/aws"]',
      instances: [{ index_key: 0, schema_version: 1, attributes: SERVER }],
    },
  ],
});

const MODULE = `variable "size" {
  default = "t3.micro"
}
variable "tags" {
  type    = map(string)
  default = { Town = "Orléans" }
}
resource "aws_instance" "web" {
  count         = length(var.tags) + 1
  instance_type = var.size
  user_data     = <<-END
    echo \${upper(var.size)}
  END
  root_block_device {
    volume_size = 50 # GB
  }
}
`;

const TEMPLATE = `Description: Orléans
Parameters:
  Size:
    Type: String
    Default: "t3.micro"
    AllowedPattern: '[a-z0-9.]+'
Conditions:
  IsSmall: !Equals [!Ref Size, t3.micro]
Resources:
  Server:
    Type: AWS::EC2::Instance
    Properties:
      InstanceType: !Sub '\${Size}'
      PrivateIpAddress: !Select [0, !Cidr [10.0.0.0/16, 2, 8]]
      BlockDeviceMappings:
        - DeviceName: /dev/sda1
          Ebs:
            VolumeSize: !If [IsSmall, 10, 50]
`;

const COST = '--region us-east-1';

export const READERS: Reader[] = [
  {
    name: 'documents',
    syntax: 'YAML',
    file: 'app.yaml',
    sample: `${PROJECT}${APP}  service:
    image: nginx:1
    replicas: 2
    command: [serve, --port, 80]
    labels: &labels
      town: "Orléans"
    env:
      <<: *labels
      VERSION: 1.10
    resources:
      memory: 512Mi
`,
    command: 'plan -f app.yaml',
  },
  {
    name: 'a document in JSON',
    syntax: 'JSON',
    file: 'project.json',
    sample: json({
      version: 1,
      kind: 'Project',
      metadata: { name: 'shop' },
      spec: { env: { TOWN: 'Orléans' } },
    }),
    command: 'plan -f project.json',
  },
  {
    name: 'a compose file',
    syntax: 'YAML',
    file: 'compose.yaml',
    sample: `services:
  web:
    image: nginx:\${TAG:-1}
    ports: [8080:80]
    volumes:
      - data:/data
    environment:
      TOWN: "Orléans"
volumes:
  data: {}
`,
    beside: { 'app.yaml': `${PROJECT}${APP}  compose:\n    path: compose.yaml\n` },
    command: 'plan -f app.yaml',
  },
  {
    name: 'variables in a dotenv file',
    syntax: 'dotenv',
    file: 'prod.env',
    sample: '# production\n  export TAG=1.10\nTOWN="Orléans"\n',
    beside: WITH_VARIABLES,
    command: 'plan -f app.yaml --var-file prod.env',
  },
  {
    name: 'variables in YAML',
    syntax: 'YAML',
    file: 'prod.yaml',
    sample: 'TAG:\n  1.10\nTOWN: "Orléans"\n',
    beside: WITH_VARIABLES,
    command: 'plan -f app.yaml --var-file prod.yaml',
  },
  {
    name: 'variables in JSON',
    syntax: 'JSON',
    file: 'prod.json',
    sample: json({ TAG: 2, TOWN: 'Orléans' }),
    beside: WITH_VARIABLES,
    command: 'plan -f app.yaml --var-file prod.json',
  },
  {
    name: 'a usage file',
    syntax: 'YAML',
    file: 'usage.yaml',
    sample: `# Orléans
version: 0.1
resource_type_default_usage:
  aws_instance:
    operating_system: "linux"
resource_usage:
  module.jobs.aws_sqs_queue.in:
    monthly_requests: 2_000_000
    request_size_kb: 128
`,
    beside: { 'plan.json': PLAN },
    command: `cost plan.json --usage-file usage.yaml ${COST}`,
  },
  { name: 'Terraform code', syntax: 'HCL', file: 'main.tf', sample: MODULE, command: `cost . ${COST}` },
  {
    name: 'Terraform code in JSON',
    syntax: 'JSON',
    file: 'main.tf.json',
    sample: json({
      variable: { size: { default: 'm5.large', type: 'string' } },
      resource: { aws_instance: { web: { ...SERVER, count: 2, instance_type: '${var.size}' } } },
    }),
    command: `cost . ${COST}`,
  },
  {
    name: 'tfvars',
    syntax: 'HCL',
    file: 'prod.tfvars',
    sample: 'size = "m5.large"\ntags = {\n  Town = "Orléans"\n  Team = "web"\n}\n',
    beside: { 'main.tf': MODULE },
    command: `cost . --var-file prod.tfvars ${COST}`,
  },
  {
    name: 'tfvars in JSON',
    syntax: 'JSON',
    file: 'prod.tfvars.json',
    sample: json({ size: 'm5.large', tags: { Town: 'Orléans', Team: 'web' } }),
    beside: { 'main.tf': MODULE },
    command: `cost . --var-file prod.tfvars.json ${COST}`,
  },
  {
    name: 'a Terragrunt unit',
    syntax: 'HCL',
    file: 'terragrunt.hcl',
    sample:
      'locals {\n  town = "Orléans"\n}\ninputs = {\n  size = "m5.large"\n  tags = { Town = local.town }\n}\n',
    beside: { 'main.tf': MODULE },
    command: `cost . ${COST}`,
  },
  {
    name: "a plan's JSON",
    syntax: 'JSON',
    file: 'plan.json',
    sample: PLAN,
    command: `cost plan.json ${COST}`,
  },
  {
    name: 'a state to price',
    syntax: 'JSON',
    file: 'terraform.tfstate',
    sample: STATE,
    command: `cost terraform.tfstate ${COST}`,
  },
  {
    name: 'a state to push',
    syntax: 'JSON',
    file: 'terraform.tfstate',
    sample: STATE,
    command: 'state push terraform.tfstate --stack shop',
  },
  {
    name: 'an earlier estimate',
    syntax: 'JSON',
    file: 'before.json',
    sample: json({
      currency: 'USD',
      totalMonthlyCost: '7',
      projects: [
        {
          name: 'Orléans',
          breakdown: {
            resources: [
              {
                name: 'aws_instance.web',
                resourceType: 'aws_instance',
                costComponents: [{ name: 'Hours', unit: 'hours', monthlyQuantity: '7', monthlyCost: '7' }],
              },
            ],
          },
        },
      ],
    }),
    beside: { 'plan.json': PLAN },
    command: `cost plan.json --compare-to before.json ${COST}`,
  },
  {
    name: 'a template',
    syntax: 'YAML',
    file: 'template.yaml',
    sample: TEMPLATE,
    command: `cost template.yaml ${COST}`,
  },
  {
    name: 'a template in JSON',
    syntax: 'JSON',
    file: 'template.json',
    sample: json({
      Description: 'Orléans',
      Mappings: { Sizes: { 'us-east-1': { Web: 'm5.large' } } },
      Resources: {
        Server: {
          Type: 'AWS::EC2::Instance',
          Properties: {
            InstanceType: { 'Fn::FindInMap': ['Sizes', { Ref: 'AWS::Region' }, 'Web'] },
            BlockDeviceMappings: [{ DeviceName: '/dev/sda1', Ebs: { VolumeSize: 50 } }],
          },
        },
      },
    }),
    command: `cost template.json ${COST}`,
  },
  {
    name: "a template's parameters",
    syntax: 'JSON',
    file: 'parameters.json',
    sample: json([
      { ParameterKey: 'Size', ParameterValue: 'm5.large' },
      { ParameterKey: 'Town', ParameterValue: 'Orléans' },
    ]),
    beside: { 'template.yaml': TEMPLATE },
    command: `cost template.yaml --var-file parameters.json ${COST}`,
  },
];
