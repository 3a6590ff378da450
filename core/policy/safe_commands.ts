import type { Word } from "./shell_words.ts";

/** No argument makes these write a file or start a program. */
const ALWAYS = new Set(
  ("basename cat cd cmp cut df dirname du echo false grep head id ls nl paste pwd readlink realpath rev seq sleep " +
    "stat tail tr true uname wc which whoami").split(" "),
);

const FIND_ACTIONS = /^-(exec|execdir|ok|okdir|delete|fls|fprint|fprint0|fprintf)$/;
const GIT_READERS = ["status", "log", "diff", "show", "blame", "rev-parse", "ls-files"];
const GIT_BRANCH_LISTING = /^(--list|--all|--remotes|--show-current|--verbose|--no-color|-[arv]+|--(format|sort)=.*)$/;

/** These are safe with some arguments. */
const SOMETIMES: Record<string, (args: string[]) => boolean> = {
  find: (args) => !args.some((arg) => FIND_ACTIONS.test(arg)),
  rg: (args) => !args.some((arg) => /^(--(pre|hostname-bin|search-zip)(=|$)|-[^-]*z)/.test(arg)),
  sed: ([quiet, script, ...files]) =>
    quiet === "-n" && /^\d+(,(\d+|\$))?p$/.test(script) && files.every((file) => !file.startsWith("-")),
  sort: (args) => args.every((arg) => /^([^-]|-[bdfghMnruV]+$|-k[\d.,bdfghMnrV]*$)/.test(arg)),
  // Its second operand is a file to write.
  uniq: (args) => args.every((arg) => /^-[cdiu]+$/.test(arg)),
  git(args) {
    const [action, ...rest] = args[0] === "--no-pager" ? args.slice(1) : args;
    if (action === "branch") return rest.every((arg) => GIT_BRANCH_LISTING.test(arg));
    return GIT_READERS.includes(action) && !rest.some(isUnsafeGitOption);
  },
};

/** git takes any unambiguous beginning of an option's name. */
function isUnsafeGitOption(arg: string): boolean {
  const name = arg.match(/^--([^=]+)/)?.[1];
  return !!name &&
    ["output", "ext-diff", "textconv", "exec", "help", "show-signature"].some((it) => it.startsWith(name));
}

/** Whether a simple command is known only to read. A path such as `./ls` names some other program. */
export function isKnownSafe([program, ...args]: readonly Word[]): boolean {
  if (ALWAYS.has(program.text)) return true;
  // A glob could match a file that is named like an option.
  return Object.hasOwn(SOMETIMES, program.text) && !args.some((arg) => arg.expands) &&
    SOMETIMES[program.text](args.map((arg) => arg.text));
}
