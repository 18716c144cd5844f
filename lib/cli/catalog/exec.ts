import { command, restArguments, text, type Values } from '../declare.ts';

const execOptions = {
  stack: text('name', 'keep the state of a configuration with `backend "http" {}` in this stack'),
  module: text('name', "which of the stack's states (default: default)"),
  command: restArguments('the program and its arguments, after --'),
};
export type ExecOptions = Values<typeof execOptions>;

export const exec = command('exec', {
  summary: 'Run tofu, terraform or another program against this service',
  parameters: execOptions,
  examples: [
    'plumbline exec --stack shop -- tofu apply',
    'plumbline exec --stack shop --module network -- terraform plan',
  ],
  load: async () => (await import('../commands/exec.ts')).exec,
});
