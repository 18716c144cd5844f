import { appendFile, cp, readFile } from 'node:fs/promises';
import { join } from 'node:path';
import { describe, expect, test } from 'vitest';
import { workspace } from '../cli/workspace.ts';
import { filesAt, installModules, lacksBinary, moduleDoc } from '../support/tofu.ts';
import { appFile, hostedRepository, params, PROJECT } from '../sync/synced.ts';

const SUITE = "a Module's folder";

describe.skipIf(lacksBinary(SUITE))(SUITE, () => {
  test('travels from the command line, as docs/modules.md shows', async () => {
    const [site, { cwd, plumbline }] = await Promise.all([installModules(), workspace()]);
    await site.call('deleteStack', { params, body: {} });
    await cp('examples/modules', join(cwd, 'examples/modules'), { recursive: true });
    const env = { PLUMBLINE_URL: site.url, PLUMBLINE_TOKEN: site.token };

    const printed = [];
    for (const [line] of (await readFile('docs/modules.md', 'utf8')).matchAll(/(?<=^plumbline ).*/gm)) {
      const { status, stdout, stderr } = await site.working(plumbline(line, { env }));
      expect(status, stderr).toBe(0);
      printed.push(stdout);
    }
    const { QUEUE } = (await site.get('App/web')).spec.service.env;
    expect(QUEUE).toMatch(/^shop-[\da-f]{8}$/);
    expect(printed).toEqual([
      expect.any(String),
      expect.stringMatching(/Module\/names[^]*terraform_data\.suffix[^]*known after apply/),
      expect.stringContaining(QUEUE),
    ]);
    expect(printed[1]).toContain('In Modules: 1 to create.');

    // No two plan files are the same, so this apply can't have planned anew.
    await appendFile(join(cwd, 'examples/modules/names/main.tf'), 'resource "terraform_data" "more" {}');
    const { plan } = JSON.parse(
      (await site.working(plumbline('plan -f examples/modules --json', { env }))).stdout,
    );
    const reviewed = await site.working(
      plumbline(`apply -f examples/modules --yes --expect-hash ${plan.hash}`, { env }),
    );
    expect(reviewed.status, reviewed.stderr).toBe(0);
  });

  test('travels by sync, with the modules that it calls and bytes that are no text', async () => {
    const site = await installModules();
    const { host, url } = await hostedRepository({
      'infra/shop.yaml': PROJECT,
      'infra/main.json': JSON.stringify(moduleDoc()),
      'infra/web.yaml': appFile('web', 'web:1', '    env: {ICON: "${{ outputs.main.icon }}"}\n'),
      ...filesAt('infra/main', {
        'main.tf': 'module "icon" { source = "../../shared" }\noutput "icon" { value = module.icon.data }',
        'values.yaml': 'not: a document',
      }),
      'shared/main.tf': 'output "data" { value = filebase64("${path.module}/icon.bin") }',
      'shared/icon.bin': Uint8Array.of(0xff, 0x00, 0xfe),
    });
    const secret = { kind: 'Stack', owner: 'shop', name: 'GIT_TOKEN' };
    await site.call('putSecret', { params: secret, body: { value: host.token } });
    const body = { repo_url: url, path: 'infra', credential_ref: 'stack:GIT_TOKEN', apply: true };
    await site.working(site.call('putSync', { params, body }));

    expect((await site.call('getSync', { params })).status).toMatchObject({ state: 'synced' });
    expect((await site.get('App/web')).spec.service.env).toEqual({ ICON: '/wD+' });
  });
});
