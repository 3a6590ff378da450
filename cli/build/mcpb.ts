// The bundle that Claude Desktop and other clients install with a click, and its entry for the MCP Registry.
import { zipSync } from "fflate";
import { VERSION } from "../../core/base/version.ts";
import server from "./server.json" with { type: "json" };

/** A zip records a mode only for a file that was made on Unix. */
const UNIX = 3;
const mode = (bits: number): { os: number; attrs: number } => ({ os: UNIX, attrs: (0o100000 | bits) << 16 >>> 0 });
const json = (value: object): string => `${JSON.stringify(value, null, 2)}\n`;

/** `platform` is `linux` or `darwin`, and `texts` are more files by name. */
export function mcpbBundle(program: Uint8Array, platform: string, texts: Record<string, string>): Uint8Array {
  const manifest = {
    manifest_version: "0.3",
    name: "hanzo",
    version: VERSION,
    description: server.description,
    author: { name: "hanzo's maintainers" },
    license: "MIT",
    server: {
      type: "binary",
      entry_point: "hanzo",
      mcp_config: { command: "${__dirname}/hanzo", args: ["mcp", "--workspace", "${user_config.workspace}"] },
    },
    tools_generated: true,
    prompts_generated: true,
    user_config: {
      workspace: {
        type: "directory",
        title: "Workspace",
        description: "The folder whose files hanzo may read and change.",
        required: true,
      },
    },
    compatibility: { platforms: [platform] },
  };
  const files = Object.entries({ "manifest.json": json(manifest), ...texts })
    .map(([name, text]) => [name, [new TextEncoder().encode(text), mode(0o644)]]);
  return zipSync({ ...Object.fromEntries(files), hanzo: [program, mode(0o755)] });
}

/** `repository` is the `OWNER/NAME` on GitHub whose release holds the bundle. */
export function registryEntry(repository: string, file: string, sha256: string): string {
  const url = `https://github.com/${repository}`;
  const identifier = `${url}/releases/download/v${VERSION}/${file}`;
  return json({
    ...server,
    name: `io.github.${repository}`,
    version: VERSION,
    repository: { url, source: "github" },
    packages: [{ registryType: "mcpb", identifier, fileSha256: sha256, transport: { type: "stdio" } }],
  });
}
