// The suites here check that they leave no trace when they end. This one checks it for a suite that is killed.
import { existsSync } from 'node:fs';
import { launch } from '../../support/command.js';
import { machineState } from '../../support/containers/machine-state.js';
import { USES_OWN_ENGINE } from '../../support/containers/requirements.js';
import { COLD } from '../../support/containers/use-engine.js';
import { processesIn } from '../../support/processes.js';
import { until } from '../../support/until.js';

const OWNER = `
  import { Host } from '${new URL('../../support/containers/host.js', import.meta.url)}';
  const host = await Host.start('killed');
  await host.sh('ip link add left type bridge; mount -t tmpfs tmpfs /opt; echo 1 > /proc/sys/net/ipv4/ip_forward');
  await host.sh('(exec -a "$PWD" sleep infinity) &> /dev/null &');
  const seen = await host.sh('ip route; findmnt -no OPTIONS --target /proc/sys/vm/swappiness | cut -d, -f1');
  console.log(JSON.stringify({ dir: host.dir, seen }));`;

(USES_OWN_ENGINE ? test.skip : test)(
  "a host has no route and cannot write the machine's sysctls, and leaves nothing when its test is killed",
  async () => {
    const before = machineState();
    const owner = launch(process.execPath, ['--input-type=module', '--eval', OWNER]);
    try {
      await until(() => owner.stdout || !owner.running, { timeout: COLD });
      expect(owner.stderr).toBe('');
      const { dir, seen } = JSON.parse(owner.stdout);
      expect(seen).toBe('ro');
      expect(processesIn(`${dir} infinity`)).toHaveLength(1);
      expect(machineState()).not.toEqual(before);
      await owner.kill();
      await until(() => expect([existsSync(dir), processesIn(dir), machineState()]).toEqual([false, [], before]));
    } finally {
      await owner.kill();
    }
  },
  COLD,
);
