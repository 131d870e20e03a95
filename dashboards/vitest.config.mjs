export default { test: { environment: 'jsdom', globals: true, setupFiles: ['src/browser.setup.ts'], testTimeout: 60_000 } };
