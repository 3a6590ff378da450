import { ToolError } from "../../core/base/error.ts";
import { type Outcome, success } from "../../core/base/result.ts";
import { summaryOf } from "../../core/tool/declaration.ts";
import { PROXY_SEPARATOR } from "../../core/tool/package.ts";
import { setState } from "../../core/tool/states.ts";
import type { Run } from "../command.ts";
import type { Session } from "../session.ts";

export const list: Run = async (_values, session) => {
  const { tools: toolSet, scope } = await session.runtime();
  await toolSet.plugins();
  await session.warnOfUnknownNames(true);
  const enabled = toolSet.enabled(scope);
  const tools = (await toolSet.declarations()).map(({ name, package: owner, description, effect }) => (
    { name, package: owner, enabled: enabled.includes(name), effect, summary: summaryOf(description) }
  ));
  const width = Math.max(...tools.map(({ name }) => name.length));
  const text = [...Map.groupBy(tools, (tool) => tool.package)].flatMap(([owner, members]) => [
    owner,
    ...members.map((it) => `  ${it.name.padEnd(width)}  ${it.enabled ? "" : "(disabled) "}${it.summary}`),
  ]).join("\n");
  return success({ text, data: { tools } });
};

export const enable: Run = ({ names }, session) => setEnabled(names as string[] | undefined, true, session);
export const disable: Run = ({ names }, session) => setEnabled(names as string[] | undefined, false, session);

async function setEnabled(names: string[] | undefined, enabled: boolean, session: Session): Promise<Outcome> {
  if (!names) throw new ToolError("invalid_input", "Name a tool or a package. `hanzo tools list` shows them.");
  const { tools, scope } = await session.runtime();
  const known = () => [...tools.packages.map(({ name }) => name), ...tools.names];
  const servers = Object.keys(scope.settings.mcp_servers ?? {});
  for (const name of names.filter((it) => !servers.some((server) => it.startsWith(server + PROXY_SEPARATOR)))) {
    if (!known().includes(name)) await tools.plugins();
    if (!known().includes(name)) throw await tools.unknown(name, known());
  }
  for (const name of names) setState(scope.home, name, enabled);
  for (const name of enabled ? names : []) {
    const members = Object.keys(tools.packages.find((it) => it.name === name)?.tools ?? { [name]: true });
    const reasons = members.map((member) => tools.whyDisabled(member, scope));
    if (reasons.every(Boolean)) throw new ToolError("tool_disabled", `${name} is still disabled ${reasons[0]}`);
  }
  return success({ text: `${enabled ? "Enabled" : "Disabled"} ${names.join(", ")}.`, data: { names, enabled } });
}
