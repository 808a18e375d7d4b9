import js from '@eslint/js';
import { defineConfig } from 'eslint/config';
import globals from 'globals';
import ts from 'typescript-eslint';
import { layersRule } from './scripts/layers.js';

export default defineConfig(
  { ignores: ['dist', '.clusterbus'] },
  js.configs.recommended,
  { languageOptions: { globals: globals.node } },
  {
    rules: {
      'no-restricted-properties': [
        'error',
        { property: 'toLegacyObject', message: 'On Node 20 it breaks TLS for a process that has not used TLS yet.' },
      ],
    },
  },
  { files: ['ui/**'], languageOptions: { globals: globals.browser } },
  { files: ['test/**'], languageOptions: { globals: globals.jest } },
  { files: ['**/*.{ts,tsx}'], extends: [ts.configs.strict] },
  {
    files: ['src/**/*.ts', 'functions/**/*.ts', 'bench/**/*.ts', 'ui/**/*.{ts,tsx}'],
    extends: [ts.configs.strictTypeChecked],
    languageOptions: { parserOptions: { projectService: true } },
    rules: {
      '@typescript-eslint/explicit-module-boundary-types': 'error',
      '@typescript-eslint/restrict-template-expressions': ['error', { allowNumber: true }],
      '@typescript-eslint/no-confusing-void-expression': 'off',
      '@typescript-eslint/no-unused-vars': ['error', { ignoreRestSiblings: true }],
      // It takes `signal.aborted` and the like for constant across an await.
      '@typescript-eslint/no-unnecessary-condition': 'off',
    },
  },
  {
    files: ['src/**', 'functions/**'],
    plugins: { clusterbus: { rules: { layers: layersRule } } },
    rules: { 'clusterbus/layers': 'error' },
  },
);
