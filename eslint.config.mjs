import js from "@eslint/js";
import globals from "globals";

export default [
  { ignores: ["**/bundles/"] },
  js.configs.recommended,
  {
    languageOptions: { globals: globals.browser },
    rules: {
      eqeqeq: "error",
      "no-eval": "error",
      "no-var": "error",
      "prefer-const": "error",
      "no-restricted-properties": ["error", { property: "innerHTML" }],
    },
  },
];
