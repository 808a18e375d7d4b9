import type { Propagation } from 'clusterbus';
import { kindOf } from './copies.js';

const WORKLOADS = ['Deployment.apps', 'StatefulSet.apps', 'DaemonSet.apps', 'ReplicaSet.apps', 'Job.batch', 'Pod'];

/** Members judge the health of these kinds. Other kinds cost no verdict and no status. */
export const isWorkload = (kind: { apiVersion: string; kind: string }): boolean => WORKLOADS.includes(kindOf(kind));

export const sendsWorkloads = ({ spec }: Propagation): boolean => spec.resources.some(isWorkload);
