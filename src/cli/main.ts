#!/usr/bin/env node
// The command is run.ts. It runs from the build's bundle, which starts much sooner: see scripts/bundle.js.
await import(new URL('../../bundle/program.js', import.meta.url).href);
