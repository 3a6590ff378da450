import type { Data, Outcome } from "../core/base/result.ts";
import { Runtime } from "../core/call/runtime.ts";
import { loadConfig, type LoadedConfig } from "../core/config/load.ts";
import { attributeCalls } from "../core/os/attribute_calls.ts";
import { keepOnly, type PermissionKind } from "../core/os/deno_permissions.ts";
import { holdLog } from "../core/os/log.ts";
import { realPath } from "../core/os/paths.ts";
import { createScope, type Scope } from "../core/policy/scope.ts";
import type { Caller, Driver } from "../core/protocol/caller.ts";
import { neededPermissions } from "../core/registry/permissions.ts";
import { PROXY_SEPARATOR } from "../core/tool/package.ts";
import type { ToolSet } from "../core/tool/tool_set.ts";
import type { CommonFlags } from "./command.ts";
import type { Terminal } from "./terminal.ts";

/** One run of the command line: its flags, its terminal, and the runtime that they describe. */
export class Session {
  #runtime?: Runtime;
  #loaded?: LoadedConfig;

  constructor(readonly flags: CommonFlags, readonly tools: ToolSet, readonly terminal: Terminal) {}

  async config(): Promise<LoadedConfig> {
    if (this.#loaded) return this.#loaded;
    const { workspace, config: file, allow, sandbox, approval, no_network, network_host, guard } = this.flags;
    const network_hosts = network_host?.length ? network_host : undefined;
    if (network_hosts) {
      const { checkConfig } = await import("../core/config/config_file.ts");
      await checkConfig({ sandbox_policy: { network_hosts } }, "--network-host");
    }
    const flags = {
      allowed_paths: allow?.map((path) => realPath(path, Deno.cwd())),
      approval_policy: approval,
      sandbox_policy: { mode: sandbox, network_access: no_network ? false : undefined, network_hosts },
      guard: guard || undefined,
      checkpoints: this.flags.checkpoint || undefined,
    };
    const loaded = await loadConfig({ workspace, file, flags });
    for (const warning of loaded.warnings) this.terminal.log("warning", warning);
    return this.#loaded = loaded;
  }

  /** What these flags mean for one driver, with nothing started. */
  async scope(driver: Driver): Promise<Scope> {
    const { workspace, config: configFile } = this.flags;
    return createScope({ workspace, driver, configFile, config: (await this.config()).config });
  }

  async runtime(driver: Driver = "person"): Promise<Runtime> {
    const { tools, flags: { workspace, config: configFile } } = this;
    if (this.#runtime) return this.#runtime;
    const { config, layers } = await this.config();
    this.#runtime = new Runtime({ tools, workspace, driver, configFile, config, layers });
    await this.warnOfUnknownNames();
    return this.#runtime;
  }

  /** A misspelt name under `tools` or `timeouts` does nothing. Where there are plugins, only they can tell. */
  async warnOfUnknownNames(pluginsLoaded = false): Promise<void> {
    const { layers, scope } = this.#runtime!;
    const known = [...this.tools.names, ...this.tools.packages.map(({ name }) => name)];
    const unknown = layers.flatMap(({ source, config }) =>
      (["tools", "timeouts"] as const).flatMap((section) =>
        Object.keys(config[section] ?? {}).filter((name) => !known.includes(name) && !name.includes(PROXY_SEPARATOR))
          .map((name) => ({ source, key: `${section}.${name}`, name }))
      )
    );
    if (unknown.length === 0) return;
    const { findPlugins } = await import("../core/registry/plugin_folders.ts");
    if (Object.values(findPlugins(scope)).flat().length > 0 !== pluginsLoaded) return;
    const { didYouMean } = await import("../core/base/nearest.ts");
    for (const { source, key, name } of unknown) {
      this.terminal.log("warning", `${source}: "${key}" names no tool or package${didYouMean(name, known)}.`);
    }
  }

  /** Gives up the Deno permissions that no tool in this scope can need, beside those that the command itself does. */
  narrowPermissions(scope: Scope, own: PermissionKind[] = []): void {
    const needed = new Set([...neededPermissions(this.tools, scope), ...own]);
    if (!needed.has("write")) holdLog(scope.home);
    else if (!needed.has("ffi")) attributeCalls();
    keepOnly(needed);
  }

  async invoke(name: string, input: unknown, caller: Caller = this.terminal.caller()): Promise<Outcome> {
    const runtime = await this.runtime();
    const declaration = await this.tools.has(name) ? await this.tools.declaration(name) : undefined;
    const given = (key: string): boolean => ((input as Data | undefined)?.[key] ?? false) !== false;
    const stateful = typeof declaration?.stateful === "object"
      ? declaration.stateful.some(given)
      : declaration?.stateful;
    if (stateful || declaration?.joinsKeeper) {
      const { callKeeper, callRunningKeeper } = await import("./keeper/client.ts");
      const call = stateful ? callKeeper : callRunningKeeper;
      const outcome = await call({ tool: name, input, scope: runtime.scope }, caller);
      if (outcome) return outcome;
    }
    this.narrowPermissions(runtime.scope);
    return await runtime.invoke(name, input, caller);
  }

  async close(): Promise<void> {
    await this.#runtime?.close();
  }
}
