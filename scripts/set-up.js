// Installs what is missing, then builds what is stale. It is plain JavaScript because it runs before anything
// is installed. Its output goes to standard error, leaving standard output to the command that follows.
import { spawnSync } from 'node:child_process';
import { existsSync, readFileSync } from 'node:fs';
import { fileURLToPath } from 'node:url';

process.chdir(fileURLToPath(new URL('..', import.meta.url)));

const readJson = (path) => (existsSync(path) ? JSON.parse(readFileSync(path, 'utf8')) : undefined);

function isInstalled() {
  const { dependencies, devDependencies } = readJson('package.json');
  const locked = readJson('package-lock.json')?.packages ?? {};
  return Object.keys({ ...dependencies, ...devDependencies }).every((name) => {
    const version = readJson(`node_modules/${name}/package.json`)?.version;
    return version !== undefined && version === (locked[`node_modules/${name}`]?.version ?? version);
  });
}

function mustSucceed({ status, error }) {
  if (error !== undefined) throw error;
  if (status !== 0) process.exit(status ?? 1);
}

// Installing globally from git, npm links the command to a clone that it then deletes, and reports success.
const {
  _PACOTE_NO_PREPARE_: gitUrl,
  npm_config_global: global,
  npm_config_install_links: copies,
} = process.env;
if (gitUrl && global === 'true' && copies !== 'true') {
  process.stderr.write(
    `npm can't install this globally straight from git. Run:\n  npm install --global "./$(npm pack --silent '${gitUrl}')"\n`,
  );
  process.exit(1);
}

const stdio = ['ignore', 2, 2];

if (!isInstalled()) {
  // npm hands its own flags down: a global install from git, or a dry run of `npm pack`, would install nothing here.
  const flags =
    '--global=false --dry-run=false --include=dev --ignore-scripts --no-save --no-audit --no-fund';
  mustSucceed(spawnSync(`npm install ${flags}`, { shell: true, stdio }));
}
mustSucceed(
  spawnSync(process.execPath, ['--import', 'tsx', 'scripts/build.ts', ...process.argv.slice(2)], { stdio }),
);
