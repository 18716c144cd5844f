// What it takes to have Plumbline and OpenTofu work on one moto.
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { existsSync } from 'node:fs';
import { mkdir, writeFile } from 'node:fs/promises';
import { createServer, type AddressInfo } from 'node:net';
import { join } from 'node:path';
import pRetry from 'p-retry';
import { providerMirror } from '../support/programs.ts';
import { CLI, timed } from './measure.ts';

export const NO_TOFU = "no tofu with conda-forge's AWS provider on PATH";

const settings = (endpoint: string) => `version: 1
kind: Setting
metadata: { name: network.allow_private_addresses }
spec: { value: true }
---
version: 1
kind: CloudAccount
metadata: { name: main }
spec: { provider: aws, region: us-east-1, auth: { method: default }, limits: { instances: 9 }, approval: never, endpoint: '${endpoint}' }
`;

const PROVIDER = `
terraform {
  required_providers {
    aws = { source = "registry.terraform.io/hashicorp/aws" }
  }
}
provider "aws" {
  region                      = "us-east-1"
  skip_metadata_api_check     = true
  skip_requesting_account_id  = true
  skip_credentials_validation = true
  s3_use_path_style           = true
}
`;

export async function withMoto<Result>(work: (endpoint: string) => Promise<Result>) {
  const probe = createServer();
  await once(probe.listen(0, '127.0.0.1'), 'listening');
  const { port } = probe.address() as AddressInfo;
  await once(probe.close(), 'close');
  const moto = spawn('moto_server', ['--host', '127.0.0.1', '--port', String(port)], { stdio: 'ignore' });
  try {
    await pRetry(() => fetch(`http://127.0.0.1:${port}/moto-api/`), {
      retries: 100,
      factor: 1,
      minTimeout: 300,
    });
    return await work(`http://127.0.0.1:${port}`);
  } finally {
    moto.kill();
  }
}

/** Gives the service of `env` the account `main`. */
export async function addAccount(cwd: string, env: object, endpoint: string) {
  await writeFile(join(cwd, 'install.yaml'), settings(endpoint));
  const args = ['apply', '-f', 'install.yaml', '--stack', 'install', '--allow-weaken', '--yes'];
  await timed(process.execPath, [CLI, ...args], { cwd, env });
}

/** Times tofu's commands on these resources, after `init`. Nothing if it or its provider is missing. */
export async function tofuOnMoto(folder: string, endpoint: string, resources: string) {
  const mirror = providerMirror();
  if (mirror === undefined || !existsSync(join(mirror, 'registry.terraform.io/hashicorp/aws')))
    return undefined;
  const cwd = join(folder, 'tofu');
  const env = { HOME: folder, AWS_ENDPOINT_URL: endpoint, TF_CLI_CONFIG_FILE: join(folder, 'tofurc') };
  await mkdir(cwd);
  await writeFile(join(cwd, 'main.tf'), PROVIDER + resources);
  await writeFile(
    env.TF_CLI_CONFIG_FILE,
    `provider_installation {\n filesystem_mirror {\n path = ${JSON.stringify(mirror)}\n }\n}\n`,
  );
  const tofu = (...args: string[]) => timed('tofu', args, { cwd, env });
  await tofu('init');
  return tofu;
}
