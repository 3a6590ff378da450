import type { Browser } from "playwright-core";
import type { Child } from "../../../core/kit/processes.ts";
import { Scratch, userEnvironment } from "../../../core/kit/system.ts";
import {
  abortable,
  isConfined,
  redactText,
  settlesWithin,
  type ToolContext,
  ToolError,
} from "../../../core/kit/tool.ts";
import { registerSteadyRefs } from "../page/steady_refs.ts";
import { chromiumSwitches, findChromium, PREFERENCES } from "./chromium.ts";
import { briefly } from "./failures.ts";
import { PipeTransport } from "./pipe_transport.ts";
import { playwright } from "./playwright.ts";

/** A browser that hanzo started or attached to. */
export interface Connection {
  browser: Browser;
  /** It is somebody else's browser, whose tabs and logins are to be used and left alone. */
  attached: boolean;
  /** What the user should know about how it runs. */
  warning?: string;
  close(): Promise<void>;
}

interface Sandboxes {
  /** Chromium's own, around each page. */
  own: boolean;
  /** hanzo's, around the whole browser, if the policy confines programs. */
  outer: boolean;
}

const ONLY_OWN = "The browser runs in Chromium's own sandbox alone, since that cannot run inside hanzo's here.";
const WITHOUT_OWN = "Chromium's own sandbox cannot run here, so it is off. browser.sandbox: true would refuse that.";

/** Chromium wants its protocol pipes as descriptors 3 and 4. */
const WITH_PIPES = 'exec "$@" 3<&0 4>&1 </dev/null >&2';
const DESKTOP_VARIABLES = /^(DISPLAY|XAUTHORITY|WAYLAND_DISPLAY|XDG_RUNTIME_DIR|XDG_SESSION_TYPE)$/;
const SANDBOX_FAILURE = /sandbox|namespace|zygote|credentials\.cc/i;
const START_MS = 90_000;

export async function connect(context: ToolContext): Promise<Connection> {
  const endpoint = context.settings.browser?.cdp_endpoint;
  const scratch = new Scratch(context.state.folder("browser"));
  try {
    const connection = await (endpoint ? attach(context, endpoint, scratch) : launch(context, scratch));
    return { ...connection, close: () => connection.close().finally(() => scratch.remove()) };
  } catch (error) {
    scratch.remove();
    throw error;
  }
}

async function attach({ network }: ToolContext, endpoint: string, scratch: Scratch): Promise<Connection> {
  if (!network.enabled || network.listed) {
    const [state, setting] = network.listed
      ? ["limited", "unset sandbox_policy.network_hosts"]
      : ["off", "set sandbox_policy.network_access"];
    const message = `The network is ${state}, and hanzo cannot hold a browser that it did not start to that. ` +
      `The user can unset browser.cdp_endpoint, or ${setting}.`;
    throw new ToolError("permission_denied", message);
  }
  try {
    await registerSteadyRefs();
    const browser = await playwright().chromium.connectOverCDP(endpoint, { artifactsDir: downloadsIn(scratch) });
    return { browser, attached: true, close: () => browser.close() };
  } catch (error) {
    const message = `No browser answered at browser.cdp_endpoint: ${redactText(briefly(error))}. ` +
      "Start one with --remote-debugging-port, or unset the key.";
    throw new ToolError("unavailable", message, { cause: error });
  }
}

/** Tries for both sandboxes. Where they cannot nest Chromium's own is kept, since it holds pages more tightly. */
async function launch(context: ToolContext, scratch: Scratch): Promise<Connection> {
  const { program, replaceable } = findChromium(context);
  if (replaceable && context.settings.browser?.headless === false) {
    const message = `A window runs outside the sandbox, and a confined command could replace ${program}. ` +
      "The user can set browser.executable_path to a browser outside the writable folders.";
    throw new ToolError("permission_denied", message);
  }
  scratch.folder.write("profile/Default/Preferences", JSON.stringify(PREFERENCES));
  const required = context.settings.browser?.sandbox;
  // As root, Chromium refuses to start with its sandbox.
  if (!(required ?? Deno.uid() !== 0)) return await start(context, program, scratch, { own: false, outer: true });
  const attempts: (Sandboxes & { warning?: string })[] = [{ own: true, outer: true }];
  if (isConfined(context.scope) && !replaceable) attempts.push({ own: true, outer: false, warning: ONLY_OWN });
  if (!required) attempts.push({ own: false, outer: true, warning: WITHOUT_OWN });
  let failure: unknown;
  for (const { warning, ...sandboxes } of attempts) {
    try {
      return { ...await start(context, program, scratch, sandboxes), warning };
    } catch (error) {
      if (!(error instanceof ToolError) || !SANDBOX_FAILURE.test(`${error.message}\n${error.text}`)) throw error;
      failure = error;
    }
  }
  throw failure;
}

async function start(context: ToolContext, program: string, scratch: Scratch, use: Sandboxes): Promise<Connection> {
  const { path } = scratch.folder;
  const shown = context.settings.browser?.headless === false;
  const desktop = Object.entries(userEnvironment()).filter(([name]) => shown && DESKTOP_VARIABLES.test(name));
  const child = await context.processes.start({
    program: "sh",
    args: ["-c", WITH_PIPES, "sh", program, ...await chromiumSwitches(context, `${path}/profile`, use.own)],
    cwd: path,
    // Its socket goes in TMPDIR, and the folder's full path may be too long for a socket.
    env: { ...Object.fromEntries(desktop), CHROME_CONFIG_HOME: path, TMPDIR: ".", MAC_CHROMIUM_TMPDIR: "." },
    stdin: "piped",
    lifetime: "runtime",
    // A window needs the desktop's socket, which no sandbox could hand over and still hold.
    trusted: !use.outer || shown,
    writable: [path],
    unixSockets: true,
  });
  const lastWords = tailOf(child);
  try {
    // Playwright loads while the browser starts.
    await registerSteadyRefs();
    const options = { isLocal: true, artifactsDir: downloadsIn(scratch), timeout: START_MS };
    const connecting = playwright().chromium.connectOverCDP(new PipeTransport(child), options);
    const browser = await abortable(connecting, context.signal);
    return { browser, attached: false, close: () => child.stop() };
  } catch (error) {
    await child.stop();
    context.signal.throwIfAborted();
    const remedy = shown ? "It needs a display while browser.headless is false." : "Check that it runs by itself.";
    throw new ToolError("unavailable", `${program} did not start. ${remedy}`, {
      text: await lastWords(),
      cause: error,
    });
  }
}

function downloadsIn(scratch: Scratch): string {
  return scratch.folder.folder("downloads").create().path;
}

/** Drains stderr, and keeps its end to explain a failed start. */
function tailOf(child: Child): () => Promise<string> {
  let tail = "";
  const drained = (async () => {
    const decoder = new TextDecoder();
    for await (const chunk of child.stderr) tail = (tail + decoder.decode(chunk, { stream: true })).slice(-4000);
  })();
  return () => settlesWithin(drained, 1000).then(() => tail.trim());
}
