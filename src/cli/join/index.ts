// `clusterbus join`: reads the flags, and joins a member with an agent or, with `--push`, with a kubeconfig.
import { COMMAND_TIMEOUTS, openHub } from '../../inspect/open-hub.js';
import { joinByPush } from '../../install/join/push.js';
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
}

export async function join(target: string, flags: JoinFlags): Promise<void> {
  const clusterName = memberName(target);
  const { push, memberContext, memberUrl, rotate } = flags;
  if (push && !memberContext)
    throw new UsageError("--push needs --member-context, the member's context in your kubeconfig");
  if (!push && (memberContext ?? memberUrl)) throw new UsageError('--member-context and --member-url need --push');
  const { settings, hub } = openHub(flags);
  if (!memberContext) return joinByAgent(hub, settings, clusterName, flags);
  const endpoint = ownEndpoint({ ...settings, context: memberContext, contextFlag: '--member-context' });
  printManifests(await joinByPush(hub, endpoint, clusterName, { url: memberUrl, rotate, ...COMMAND_TIMEOUTS, say }));
}
