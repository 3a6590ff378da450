/** The most that a tool can do to the world. MCP annotations derive from it. */
export type Effect = "read" | "write" | "execute" | "network";

/** What one input needs, stated before anything runs. Paths are as the caller gave them. */
export interface Access {
  read?: readonly string[];
  write?: readonly string[];
  /** Shell text, or a program with its arguments. */
  commands?: readonly (string | readonly string[])[];
  /** Names what makes those commands mean more than they say: the variables in `env`, or a shell given by path. */
  alters?: readonly string[];
  /** What those commands change in the workspace is to be recorded for `undo`. */
  checkpoint?: boolean;
  hosts?: readonly string[];
  /** Calls that this one will make, so that a whole graph is approved at once. */
  calls?: readonly { tool: string; input: unknown }[];
  /** The caller's reason for wanting to run outside the sandbox. */
  escalate?: string;
  /** Why this reaches beyond any sandbox. A model then needs approval or an allow rule. */
  unconfined?: string;
  /** An allow rule must name this tool. One for its package does not cover it. */
  allowedByNameOnly?: boolean;
  /** Why this could widen the policy. A model then needs approval each time, and no rule gives it. */
  widens?: string;
  /** The exact change, such as a diff, for whoever is asked to approve it. */
  preview?(): Promise<string>;
  /** For a change that only the tool can work out: the input with which it returns `data.diff` and writes nothing. */
  previewInput?: object;
}
