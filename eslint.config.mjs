import js from "@eslint/js";
import globals from "globals";

export default [
  js.configs.recommended,
  {
    // Browsers refuse modules on file://, so these are classic scripts.
    languageOptions: { sourceType: "script", globals: globals.browser },
    rules: {
      eqeqeq: "error",
      "no-eval": "error",
      "no-var": "error",
      "prefer-const": "error",
      "no-restricted-properties": ["error", { property: "innerHTML" }],
    },
  },
  { files: ["gallery/server/browser/**"], languageOptions: { sourceType: "module" } },
];
