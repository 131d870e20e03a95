import plugin from '../eslint.config.mjs';

export default plugin.map((config) => ({ ...config, files: ['browser/*.{ts,tsx}'] }));
