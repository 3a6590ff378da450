// Which browser to start, and with which switches.
import { commandsCanReplace } from "../../../core/kit/processes.ts";
import { userEnvironment } from "../../../core/kit/system.ts";
import { isConfined, type ToolContext, ToolError } from "../../../core/kit/tool.ts";

const MAC_APPS = ["Google Chrome", "Chromium", "Microsoft Edge"].map((name) =>
  `/Applications/${name}.app/Contents/MacOS/${name}`
);
const PROGRAMS = [
  "google-chrome-stable",
  "google-chrome",
  "chromium",
  "chromium-browser",
  "microsoft-edge-stable",
  "microsoft-edge",
  "/opt/google/chrome/chrome",
  "/opt/microsoft/msedge/msedge",
];

/** Port 9 is one that Chromium refuses to connect to, so a service that has no off switch reaches nothing. */
const NOWHERE = "http://127.0.0.1:9/";

const QUIET = [
  "--disable-background-networking",
  "--disable-breakpad",
  "--disable-client-side-phishing-detection",
  "--disable-component-extensions-with-background-pages",
  "--disable-component-update",
  "--disable-default-apps",
  "--disable-domain-reliability",
  "--disable-extensions",
  "--disable-field-trial-config",
  "--disable-quic",
  "--disable-sync",
  "--metrics-recording-only",
  "--no-default-browser-check",
  "--no-first-run",
  "--no-pings",
  "--no-service-autorun",
  `--component-updater=url-source=${NOWHERE}`,
  `--gaia-url=${NOWHERE}`,
  `--gcm-checkin-url=${NOWHERE}`,
];

/** A tab that nobody looks at must behave like one in front, and nothing may wait for a person. */
const UNATTENDED = [
  "--allow-pre-commit-input",
  "--disable-back-forward-cache",
  "--disable-background-timer-throttling",
  "--disable-backgrounding-occluded-windows",
  "--disable-dev-shm-usage",
  "--disable-hang-monitor",
  "--disable-ipc-flooding-protection",
  "--disable-popup-blocking",
  "--disable-prompt-on-repost",
  "--disable-renderer-backgrounding",
  "--disable-search-engine-choice-screen",
  "--enable-features=CDPScreenshotNewSurface,SkipListAccountsWithoutGaiaCookies",
  "--enable-unsafe-swiftshader",
  "--force-color-profile=srgb",
  "--no-startup-window",
  "--password-store=basic",
  "--use-mock-keychain",
];

const DISABLED_FEATURES = [
  // These call their makers' servers.
  "AimEnabled",
  "AutofillServerCommunication",
  "MediaRouter",
  "NetworkTimeServiceQuerying",
  "OptimizationHints",
  "PreconnectToSearch",
  "Translate",
  // These upset Playwright.
  "AvoidCorsURLLoaderRestartOnRedirect",
  "AvoidUnnecessaryBeforeUnloadCheckSync",
  "DestroyProfileOnBrowserClose",
  "HttpsFirstBalancedModeAutoEnable",
  "HttpsUpgrades",
  "PaintHolding",
  "ThirdPartyStoragePartitioning",
];

const HEADLESS = ["--headless", "--hide-scrollbars", "--mute-audio"];

/** Frames and images below the fold load at once, and pages that ask are told that there is a mouse. */
const BLINK_SETTINGS = [
  "lazyLoadEnabled=false",
  "primaryHoverType=2,availableHoverTypes=2,primaryPointerType=4,availablePointerTypes=4",
];

/** No name or address resolves, and WebRTC, which needs no resolver, gets no UDP. */
const NO_NETWORK = [
  "--host-resolver-rules=MAP * ~NOTFOUND",
  "--no-proxy-server",
  "--webrtc-ip-handling-policy=disable_non_proxied_udp",
];

/** The same, but for the proxy of `network_hosts`, which the loopback goes through too. */
const ONLY_PROXY = [
  "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1",
  "--proxy-bypass-list=<-loopback>",
  "--webrtc-ip-handling-policy=disable_non_proxied_udp",
];

/** These have no switch, and would fetch dictionaries, check passwords, probe DNS or look up links ahead. */
export const PREFERENCES = {
  alternate_error_pages: { enabled: false },
  browser: { enable_spellchecking: false },
  credentials_enable_service: false,
  net: { network_prediction_options: 2 },
  profile: { password_manager_leak_detection: false },
  safebrowsing: { enabled: false },
  search: { suggest_enabled: false },
  spellcheck: { dictionaries: [], dictionary: "" },
};

export interface Chromium {
  program: string;
  /** A confined command could have put it there, so it must never run outside hanzo's sandbox. */
  replaceable: boolean;
}

/** The first browser that no confined command can replace, or else the first of any. */
export function findChromium({ processes, settings, scope }: ToolContext): Chromium {
  const configured = settings.browser?.executable_path;
  const { HOME = "" } = userEnvironment();
  const candidates = configured ? [configured] : [...PROGRAMS, ...MAC_APPS, ...MAC_APPS.map((app) => HOME + app)];
  const isReplaceable = commandsCanReplace(scope);
  const found = candidates.flatMap((it) => processes.find(it.replace(/^~(?=\/)/, () => HOME)) ?? [])
    .map((program) => ({ program, replaceable: isConfined(scope) && isReplaceable(program) }));
  if (found.length) return found.find((it) => !it.replaceable) ?? found[0];
  const cause = configured
    ? `browser.executable_path names ${configured}, which is not a program.`
    : "No Chrome, Chromium or Edge was found.";
  throw new ToolError(
    "unavailable",
    `${cause} Install one (apt install chromium, or brew install --cask google-chrome), ` +
      "or set browser.executable_path or browser.cdp_endpoint in the config.",
  );
}

export async function chromiumSwitches(context: ToolContext, profile: string, sandboxed: boolean): Promise<string[]> {
  const { network, settings } = context;
  const proxy = await network.proxy();
  const { headless = true, args = [] } = settings.browser ?? {};
  return [
    ...QUIET,
    ...UNATTENDED,
    `--disable-features=${DISABLED_FEATURES.join(",")}`,
    `--blink-settings=${BLINK_SETTINGS.join(",")}`,
    ...headless ? HEADLESS : [],
    ...sandboxed ? [] : ["--no-sandbox"],
    ...args.filter((it) => !proxy || !/^--?(no-)?proxy-/.test(it)),
    // The last of two equal switches wins, so the config cannot undo these.
    ...network.enabled ? [] : NO_NETWORK,
    ...proxy ? [`--proxy-server=http://${proxy}`, ...ONLY_PROXY] : [],
    `--user-data-dir=${profile}`,
    "--remote-debugging-pipe",
  ];
}
