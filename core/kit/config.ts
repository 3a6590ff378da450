// Reading and changing config files.
export { editJsonc } from "../base/jsonc_edit.ts";
export { narrowOnly } from "../config/narrowing.ts";
export { configJsonSchema } from "../config/schema.ts";
export { withoutSecrets } from "../config/secrets.ts";
export { DEFAULT_DENY_PATTERNS } from "../config/settings.ts";
export { workspaceTrust } from "../config/trust.ts";
export { trustNote, updateConfig } from "../services/config_update.ts";
