// `clusterbus join`: reads the flags, and joins a member with an agent or, with `--push`, with a kubeconfig.
import { COMMAND_TIMEOUTS, openHub } from '../../inspect/open-hub.js';
import { describeBundleRights } from '../../install/join/bundle-rights.js';
import { joinByPush } from '../../install/join/push.js';
import { rbacOf } from '../../install/join/rbac-only.js';
import { ownEndpoint } from '../../platform/auth/own-kubeconfig.js';
import { memberName } from '../member-name.js';
import { say } from '../print/output.js';
import { printManifests } from '../print/yaml.js';
import { type AgentFlags, joinByAgent } from './agent.js';
import { parseLifetime } from './lifetime.js';

export interface JoinFlags extends AgentFlags {
  context?: string;
  push?: boolean;
  memberContext?: string;
  memberUrl?: string;
  expires?: string;
  revoke?: boolean;
  rbacOnly?: boolean;
}

export async function join(target: string, flags: JoinFlags): Promise<void> {
  const clusterName = memberName(target);
  const { memberContext, memberUrl: url, rotate, revoke, bundles } = flags;
  const token = { lifetime: parseLifetime(flags.expires), rotate, revoke };
  const { settings, hub } = openHub(flags);
  if (flags.rbacOnly) printManifests(await rbacOf(hub, clusterName, { bundles, say }));
  else if (!memberContext) await joinByAgent(hub, settings, clusterName, flags);
  else {
    const endpoint = ownEndpoint({ ...settings, context: memberContext, contextFlag: '--member-context' });
    printManifests(await joinByPush(hub, endpoint, clusterName, { url, bundles, ...token, ...COMMAND_TIMEOUTS, say }));
  }
  say(describeBundleRights(bundles));
}
