import { collectWhenIdle } from '../../platform/process/idle-collection.js';
import { runCourier } from '../../roles/courier/index.js';
import { runRole } from './role.js';

export function courier(flags: { context?: string }): Promise<void> {
  collectWhenIdle();
  return runRole('courier', flags, runCourier);
}
