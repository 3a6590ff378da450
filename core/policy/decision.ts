import { allowsNetwork, needsSandbox, type Settings } from "../config/settings.ts";
import type { Access } from "../protocol/access.ts";
import type { Scope } from "./scope.ts";

export type Decision =
  | { verdict: "allow" }
  | { verdict: "deny"; reason: string }
  | Question;

export interface Question {
  verdict: "ask";
  reason: string;
  /** What the user can change so that nobody needs to be asked. */
  remedy: string;
  /** Approval lets the call's programs run outside the sandbox. */
  unconfined?: boolean;
  /** Approval counts for one call, whatever the answer. */
  once?: boolean;
}

/** What had to be found out about a call, by parsing its commands or probing the machine. */
export interface Findings {
  /** The strictest of the config's rules that match. */
  rule?: { verdict: "allow" | "ask" | "deny"; text: string };
  /** Why the call is not known to be safe. */
  doubt?: string;
  /** Why no sandbox works here. */
  noSandbox?: string;
  /** What it would change that the guard protects. */
  protectedFiles?: readonly string[];
}

/** Whether a call may run. It is pure: it looks at nothing but its arguments. */
export function decide(scope: Pick<Scope, "settings" | "driver">, access: Access, findings: Findings = {}): Decision {
  const reason = refusal(scope.settings, access, findings);
  if (reason) return { verdict: "deny", reason };
  const asked = questions(scope, access, findings);
  if (!asked.length) return { verdict: "allow" };
  const question: Question = {
    verdict: "ask",
    reason: asked.map((it) => it.reason).join(" "),
    remedy: asked.map((it) => it.remedy).join(" "),
    unconfined: asked.some((it) => it.unconfined),
    once: asked.some((it) => it.once),
  };
  if (scope.settings.approval_policy !== "never") return question;
  return {
    verdict: "deny",
    reason: `${question.reason} approval_policy is never, so nobody is asked. ${question.remedy}`,
  };
}

function refusal(settings: Settings, access: Access, { rule }: Findings): string | undefined {
  if (rule?.verdict === "deny") return `${rule.text} in rules.deny forbids it.`;
  if (access.write?.length && settings.sandbox_policy.mode === "read-only") {
    return "the sandbox is read-only. The user can pass --sandbox workspace-write.";
  }
  if (access.hosts?.length && !allowsNetwork(settings)) {
    return settings.sandbox_policy.mode === "read-only"
      ? "the network is off in a read-only sandbox. The user can pass --sandbox workspace-write."
      : "the network is off. The user can set sandbox_policy.network_access.";
  }
}

function questions(
  { settings, driver }: Pick<Scope, "settings" | "driver">,
  access: Access,
  { rule, doubt, noSandbox, protectedFiles }: Findings,
): Omit<Question, "verdict">[] {
  const { approval_policy: approval, sandbox_policy: { mode } } = settings;
  const confined = mode !== "danger-full-access";
  const allowed = rule?.verdict === "allow";
  const asked: Omit<Question, "verdict">[] = [];
  const ask = (reason: string, remedy: string, extra?: Partial<Question>): void =>
    void asked.push({ reason: reason.trim().replace(/(?<![.!?])$/, "."), remedy, ...extra });

  if (driver === "model" && access.widens) {
    ask(access.widens, "No rule or approval_policy allows this: the user can do it on the command line.", {
      once: true,
    });
  }
  if (protectedFiles?.length) {
    const reason = `The guard protects ${protectedFiles.join(", ")}, since that later runs outside the sandbox`;
    ask(reason, "The user can make the change themselves.", { once: true });
  }
  if (driver === "model" && access.unconfined && !allowed) {
    ask(access.unconfined, "The user can add the tool to rules.allow in the config.");
  }
  // Under on-failure a command is always tried in the sandbox first.
  if (confined && access.escalate && approval !== "on-failure") {
    const remedy = "The user can widen sandbox_policy (writable_roots, network_access or mode).";
    ask(`It asks to run outside the sandbox, saying: ${access.escalate}`, remedy, { unconfined: true });
  }
  if (confined && access.commands?.length && noSandbox) {
    const [how, wayOut] = needsSandbox(settings)
      ? ["unconfined, with no guard, deny_read or network_hosts", "drop those settings"]
      : ["unconfined", "pass --sandbox danger-full-access"];
    const remedy = `The user can fix that, or ${wayOut}.`;
    ask(`It would run ${how}, since ${noSandbox}`, remedy, { unconfined: true });
  }
  if (rule?.verdict === "ask") ask(`${rule.text} is in rules.ask`, "The user can remove that rule.");
  if (approval === "untrusted" && doubt && !allowed) {
    ask(doubt, "The user can add it to rules.allow, or change approval_policy from untrusted.");
  }
  return asked;
}
