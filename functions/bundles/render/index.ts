// From a bundle's template to the objects of one member. Nothing here does I/O.
export { RenderError, TemplateError } from './errors.js';
export { digestOf } from './json.js';
export { loadTemplate } from './load.js';
export { render } from './render.js';
export type { ContentOf } from './sources.js';
export type { LoadedTemplate, Rendered, RenderedObject, Template } from './template.js';
