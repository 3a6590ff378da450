// Deciding which paths may be touched.
export { PermissionManager } from "../policy/permission_manager.ts";
