/**
 * A repository's or a CI run's URL, fit to be kept. It cuts to the last `@`, because a password as people paste it
 * may hold `/`, `#` or `@` itself. The user `git` stays, and of a query the numbers, by which some CIs name a run.
 */
export function withoutCredentials(url: string): string {
  const [, scheme = '', user, rest = ''] = /^([a-z][\w+.-]*:\/\/)?(.*@)?(.*)$/is.exec(url) ?? [];
  const [place = '', query = ''] = rest.replace(/#.*/s, '').split('?');
  const numbers = query.split('&').filter((pair) => /^\w+=\d{1,12}$/.test(pair));
  return scheme + (user === 'git@' ? user : '') + place + (numbers.length > 0 ? `?${numbers.join('&')}` : '');
}
