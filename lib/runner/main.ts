// The program that runs beside the binary. It does one job, in the folder that it is started in.
import { messageOf, PlumblineError } from '../model/error.ts';
import { EXIT } from './environment.ts';
import { runJob } from './job.ts';
import { Service } from './service.ts';

const log = (line: string): void => void process.stderr.write(`${line}\n`);
// The service that reads the log may be restarted while the job goes on.
process.stderr.on('error', () => undefined);

try {
  const { PLUMBLINE_URL: url, PLUMBLINE_RUNNER_TOKEN: token } = process.env;
  if (!url || !token) throw new Error('The runner needs PLUMBLINE_URL and PLUMBLINE_RUNNER_TOKEN');
  process.exitCode = await runJob(new Service(url, token), {
    folder: process.cwd(),
    env: process.env,
    onSignal: (listener) => process.on('SIGINT', listener).on('SIGTERM', listener),
    log,
  });
} catch (error) {
  log(messageOf(error));
  process.exitCode =
    error instanceof PlumblineError && error.code === 'unauthenticated' ? EXIT.notItsJob : EXIT.failed;
}
