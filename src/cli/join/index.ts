// `clusterbus join`: reads the flags, and joins a member with an agent or, with `--push`, with a kubeconfig.
import { COMMAND_TIMEOUTS, openHub } from '../../inspect/open-hub.js';
import { describeBundleRights } from '../../install/join/bundle-rights.js';
import { joinByPush } from '../../install/join/push.js';
import { rbacOf } from '../../install/join/rbac-only.js';
import { ownEndpoint } from '../../platform/auth/own-kubeconfig.js';
import { UsageError } from '../../platform/errors.js';
import { memberName } from '../member-name.js';
import { say } from '../print/output.js';
import { printManifests } from '../print/yaml.js';
import { type AgentFlags, joinByAgent } from './agent.js';

export interface JoinFlags extends AgentFlags {
  context?: string;
  push?: boolean;
  memberContext?: string;
  memberUrl?: string;
  rbacOnly?: boolean;
}

export async function join(target: string, flags: JoinFlags): Promise<void> {
  const clusterName = memberName(target);
  const { push, memberContext, memberUrl: url, rotate, bundles } = flags;
  if (push && !memberContext)
    throw new UsageError("--push needs --member-context, the member's context in your kubeconfig");
  if (!push && (memberContext ?? url)) throw new UsageError('--member-context and --member-url need --push');
  const { settings, hub } = openHub(flags);
  if (flags.rbacOnly) printManifests(await rbacOf(hub, clusterName, { bundles, say }));
  else if (!memberContext) await joinByAgent(hub, settings, clusterName, flags);
  else {
    const endpoint = ownEndpoint({ ...settings, context: memberContext, contextFlag: '--member-context' });
    printManifests(await joinByPush(hub, endpoint, clusterName, { url, rotate, bundles, ...COMMAND_TIMEOUTS, say }));
  }
  say(describeBundleRights(bundles));
}
