import type { BrowserContext, BrowserContextOptions, Page, Route } from "playwright-core";
import { nearest } from "../../../core/kit/input.ts";
import { ToolError } from "../../../core/kit/tool.ts";
import type { Conditions, Mock } from "./conditions_schema.ts";
import { playwright } from "./playwright.ts";

const DESKTOP = { width: 1280, height: 720 };
const DEVICE_NAMES: Record<string, string> = { mobile: "iPhone 13", tablet: "iPad Pro 11" };

/** What Chromium can only be told before a page opens. */
export const FIXED_AT_START = ["device", "user_agent", "locale", "timezone", "ignore_https_errors"] as const;

export function contextOptions(conditions: Conditions): BrowserContextOptions {
  const { defaultBrowserType: _engine, ...device } = deviceOf(conditions) as Record<string, unknown>;
  return {
    ...device,
    ...conditions.user_agent ? { userAgent: conditions.user_agent } : {},
    viewport: viewportOf(conditions),
    locale: conditions.locale || undefined,
    timezoneId: conditions.timezone || undefined,
    ignoreHTTPSErrors: conditions.ignore_https_errors,
  };
}

/** Applies what is set. `changed` limits it to those keys. */
export async function applyToContext(context: BrowserContext, changed: Conditions): Promise<void> {
  const { offline, headers, geolocation, permissions } = changed;
  if (offline !== undefined) await context.setOffline(offline);
  if (headers) await context.setExtraHTTPHeaders(headers);
  if (permissions) await context.clearPermissions();
  if (permissions?.length) await context.grantPermissions(permissions);
  if (geolocation) {
    await context.setGeolocation(geolocation);
    await context.grantPermissions(["geolocation"]);
  }
}

export async function applyToPage(page: Page, conditions: Conditions): Promise<void> {
  const { viewport, color_scheme, reduced_motion, forced_colors, contrast, media } = conditions;
  if (viewport) await page.setViewportSize(viewportOf(conditions));
  if (!(color_scheme ?? reduced_motion ?? forced_colors ?? contrast ?? media)) return;
  await page.emulateMedia({
    colorScheme: color_scheme,
    reducedMotion: reduced_motion,
    forcedColors: forced_colors,
    contrast,
    media,
  });
}

/** Installs a mock, and returns how to remove it. */
export async function installMock(context: BrowserContext, mock: Mock): Promise<() => Promise<void>> {
  const glob = mock.url.startsWith("/") ? `**${mock.url}` : mock.url;
  const globs = glob.includes("?") ? [glob] : [glob, `${glob}?**`];
  const handler = (route: Route): Promise<void> => answer(route, mock);
  for (const each of globs) await context.route(each, handler);
  return async () => {
    for (const each of globs) await context.unroute(each, handler);
  };
}

function answer(route: Route, { method, abort, status, headers, content_type, body, json }: Mock): Promise<void> {
  if (method && method.toUpperCase() !== route.request().method()) return route.fallback();
  if (abort) return route.abort();
  const contentType = content_type ?? (json === undefined ? undefined : "application/json");
  return route.fulfill({ status, headers, contentType, body: json === undefined ? body ?? "" : JSON.stringify(json) });
}

function viewportOf(conditions: Conditions): { width: number; height: number } {
  if (!conditions.viewport) return deviceOf(conditions).viewport ?? DESKTOP;
  const [width, height] = conditions.viewport.split("x").map(Number);
  return { width, height };
}

function deviceOf({ device }: Conditions): BrowserContextOptions {
  if (!device || device === "desktop") return {};
  const { devices } = playwright();
  const wanted = (Object.hasOwn(DEVICE_NAMES, device) ? DEVICE_NAMES[device] : device).toLowerCase();
  const name = Object.keys(devices).find((it) => it.toLowerCase() === wanted);
  if (name) return devices[name];
  const guess = nearest(device, Object.keys(devices));
  const message = `There is no device "${device}". Use desktop, mobile, tablet or a name like "${guess ?? "Pixel 7"}".`;
  throw new ToolError("invalid_input", message);
}
