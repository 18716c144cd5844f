import type { Parameter } from '@aws-sdk/client-cloudformation';
import type { Form } from './form.ts';

export function parametersIn(form: Form): Parameter[] | undefined {
  return form.list('Parameters', (at) => ({
    ParameterKey: form.text(`${at}.ParameterKey`),
    ParameterValue: form.text(`${at}.ParameterValue`),
    UsePreviousValue: form.flag(`${at}.UsePreviousValue`),
    // Scripts send back what DescribeStacks gave them.
    ResolvedValue: form.text(`${at}.ResolvedValue`),
  }));
}
