import { Api, type PageConnections, type Query } from './api.js';
import { ObjectsApi } from './objects-api.js';

export type Routes = Map<string, (query: Query) => Promise<object>>;

export function routesOf(connections: PageConnections, signal: AbortSignal): Routes {
  const api = new Api(connections, signal);
  const objects = new ObjectsApi(connections, api);
  return new Map<string, (query: Query) => Promise<object>>([
    ['/api/overview', () => api.overview()],
    ['/api/clusters', (query) => api.clusters(query)],
    ['/api/propagation', (query) => api.propagation(query)],
    ['/api/bundle', (query) => api.bundle(query)],
    ['/api/fleet', () => api.fleet()],
    ['/api/namespaces', (query) => objects.namespaces(query)],
    ['/api/object', (query) => objects.onMembers(query)],
    ['/api/story', (query) => objects.story(query)],
  ]);
}
