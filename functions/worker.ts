import { createWorkerHandler } from '../lib/api/worker-handler.ts';
import { codeBuildLauncher } from './codebuild-launcher.ts';
import { withServices } from './environment.ts';

const project = process.env['PLUMBLINE_RUNNER_PROJECT'];
const launcher = project ? codeBuildLauncher(project) : undefined;

export const handler = withServices((services) => createWorkerHandler(services, launcher));
