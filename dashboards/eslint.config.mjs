import typescript from 'typescript-eslint';

export default typescript.config({
  files: ['src/**/*.{ts,tsx}'],
  extends: [typescript.configs.recommendedTypeChecked],
  languageOptions: { parserOptions: { projectService: true } },
  rules: { '@typescript-eslint/no-deprecated': 'error' },
});
