export type * from '../src/cli/ui/answers.js';
