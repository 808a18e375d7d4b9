import { readFileSync } from 'node:fs';
import { SIGNER_SECRET, SYSTEM_NAMESPACE } from '../../api/member-cluster.js';
import { credentialsOf, type Grant, grantOf } from '../../install/credentials/agent-credentials.js';
import { agentRights } from '../../install/credentials/agent-rights.js';
import { readSigner } from '../../install/credentials/signer.js';
import { findAgentMember, issueGrant, updateBusAccounts } from '../../install/join/agent.js';
import { bundleRights } from '../../install/join/bundle-rights.js';
import { sendableKinds } from '../../install/join/sendable-kinds.js';
import { AGENT, AGENT_LOGIN, agentInstall } from '../../install/manifests/agent.js';
import { messageOf, UsageError } from '../../platform/errors.js';
import type { Kube } from '../../platform/kube/kube.js';
import type { Settings } from '../../platform/process/settings.js';
import { decodeText } from '../../platform/text/decode.js';
import { busUrls } from '../bus-url.js';
import { imageOf } from '../image.js';
import { say } from '../print/output.js';
import { printManifests } from '../print/yaml.js';

export interface AgentFlags {
  image?: string;
  busUrl?: string;
  busCa?: string;
  busCreds?: string;
  rotate?: boolean;
  bundles?: boolean;
}

type MemberName = Pick<Grant, 'namespace' | 'name'>;

/** Prints the install of a member's agent. All input is checked before the credentials change. */
export async function joinByAgent(
  hub: Kube,
  settings: Settings,
  clusterName: MemberName,
  flags: AgentFlags,
): Promise<void> {
  const ca = readPem(flags.busCa ?? settings.bus.ca, 'CERTIFICATE', '--bus-ca');
  const ownCreds = readPem(flags.busCreds, 'USER NKEY SEED', '--bus-creds');
  if (ca?.includes('PRIVATE KEY')) throw new UsageError('--bus-ca holds a private key: give only the certificates');
  const cluster = await findAgentMember(hub, clusterName);
  const url = agentBusUrl(flags.busUrl ?? settings.bus.url, ca !== undefined);
  const member = { ...clusterName, uid: cluster.metadata.uid };
  const install = {
    member,
    image: imageOf(flags.image),
    kinds: await sendableKinds(hub, clusterName.namespace, { say }),
  };
  const forBundles = bundleRights(AGENT, flags.bundles);
  const signer = ownCreds === undefined ? await readSigner(hub) : undefined;
  if (signer) {
    const grant = await issueGrant(hub, cluster, flags.rotate);
    await updateBusAccounts(settings, signer, grant, { earlier: grantOf(cluster), say });
    const bus = { url, ca, id: grant.id, creds: await credentialsOf(signer, grant) };
    return printManifests([...agentInstall({ ...install, bus }), ...forBundles]);
  }

  if (flags.rotate)
    throw new UsageError('--rotate is for credentials that clusterbus issued: rotate these on your bus');
  const { publish, subscribe } = agentRights(member);
  const rights = `permissions: ${JSON.stringify({ publish: { allow: publish }, subscribe: { allow: subscribe } }, null, 2)}\n`;
  printManifests(
    [...agentInstall({ ...install, bus: { url, ca, creds: ownCreds } }), ...forBundles],
    `The agent's user on the bus needs:\n${rights}`,
  );
  say(`Give the agent a user of its own on your bus, with just these ${rights.trimEnd()}`);
  if (ownCreds !== undefined) return;
  say(
    `The hub has no Secret ${SIGNER_SECRET.namespace}/${SIGNER_SECRET.name}, so the install has no credentials. ` +
      `Pass that user's file as --bus-creds, or put NATS_USER and NATS_PASSWORD in the member's Secret ${SYSTEM_NAMESPACE}/${AGENT_LOGIN}.`,
  );
}

/** The bus's URL for the agent. It leaves out any password in the text, which would be the caller's own. */
function agentBusUrl(text: string, hasCa: boolean): string {
  const urls = busUrls(text);
  const secure = hasCa || urls.some(({ protocol }) => protocol === 'tls:');
  if (urls.some(({ hostname }) => /^(localhost|127\.[\d.]+|\[::1\])$/.test(hostname))) {
    say("The bus's address is a loopback one. For a member on another machine, give --bus-url.");
  } else if (!secure) {
    say('The agent will not insist on TLS. Give --bus-url tls://host:port, and --bus-ca for a private authority.');
  }
  return urls.map(({ host }) => `${secure ? 'tls' : 'nats'}://${host}`).join();
}

function readPem(path: string | undefined, block: string, flag: string): string | undefined {
  if (path === undefined) return undefined;
  let text: string;
  try {
    text = decodeText(readFileSync(path));
  } catch (error) {
    const why = path.includes('\n') ? 'it holds the content of one' : messageOf(error);
    throw new UsageError(`${flag} must be the path of a readable file: ${why}`);
  }
  if (!text.includes(`BEGIN ${block}`)) throw new UsageError(`${flag}: ${path} has no "BEGIN ${block}" line`);
  return text;
}
