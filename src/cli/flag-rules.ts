// Flags that need one another. Commander can declare only conflicts, so these are checked before a command's action.
import type { Command, OptionValues } from 'commander';
import { UsageError } from '../platform/errors.js';

/** Says what is wrong with a call, if anything is. */
type Rule = (flags: OptionValues, words: string[]) => unknown;

const given = (...values: unknown[]): boolean => values.some((value) => value !== undefined);

const RULES: Record<string, Rule[]> = {
  join: [
    ({ push, memberContext }) =>
      given(push) && !memberContext && "--push needs --member-context, the member's context in your kubeconfig",
    ({ push, memberContext, memberUrl }) =>
      !push && given(memberContext, memberUrl) && '--member-context and --member-url need --push',
    ({ push, expires, revoke }) => !push && given(expires, revoke) && '--expires and --revoke need --push',
  ],
  manifests: [
    ({ podSecurity, crds }, functions) =>
      given(podSecurity) &&
      (!crds || functions.length > 0) &&
      '--pod-security labels the namespace, which only "manifests --crds" without functions prints',
  ],
  'rollout status': [
    ({ once, timeout }) =>
      given(once) && given(timeout) && '--watch=false does not wait, so it takes no --timeout: give only one',
  ],
  status: [
    ({ wait, watch }) => given(wait) && given(watch) && '--wait ends and --watch does not: give only one',
    ({ wait, timeout }) => !wait && given(timeout) && '--timeout is the limit of --wait: give both',
  ],
  tail: [({ follow, since }) => !follow && !given(since) && '--no-follow needs --since, such as --since 10m'],
};

const pathOf = (command: Command): string[] => (command.parent ? [...pathOf(command.parent), command.name()] : []);

export function checkFlags(command: Command): void {
  for (const rule of RULES[pathOf(command).join(' ')] ?? []) {
    const problem = rule(command.opts(), command.args);
    if (typeof problem === 'string') throw new UsageError(problem);
  }
}
