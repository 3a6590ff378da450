import * as z from "zod";
import { defineTool, ToolError } from "../../core/kit/tool.ts";
import { applyToContext, applyToPage, contextOptions, FIXED_AT_START } from "./engine/conditions.ts";
import { type Conditions, conditionsSchema, type Mock, mockSchema } from "./engine/conditions_schema.ts";
import { DEFAULT_PROFILE, type Instance } from "./engine/instance.ts";
import { readLoginState, writeLoginState } from "./engine/login_state.ts";
import { withBrowser } from "./engine/session.ts";

const MAX_MOCKS = 200;

const cookieSchema = z.strictObject({
  name: z.string().min(1).describe("Its name."),
  value: z.string().describe("Its value."),
  url: z.url({ protocol: /^https?$/ }).optional().describe("Its site. The current page's by default."),
  http_only: z.boolean().optional().describe("Hide it from scripts."),
  expires: z.number().optional().describe("Unix time. A past one deletes the cookie."),
});

/** The `browser_configure` tool. */
export const BrowserConfigureTool = defineTool({
  name: "browser_configure",
  description: "Set how pages are shown (viewport, device, colour scheme, locale), mock requests, set cookies, or " +
    "save and load a login. Settings last until browser_close. Returns all that is set.",
  effect: "write",
  title: "Configure browser",
  keywords: "mobile, phone, emulate, responsive, screen size, dark mode, offline, mock, stub, intercept, " +
    "session, resize, viewport, window size, device, tablet, iPhone, Android, user agent, cookie, location, " +
    "language, time zone, fake a response, stay logged in",
  timeout: 300,
  stateful: true,
  input: conditionsSchema.extend({
    mocks: z.array(mockSchema).max(MAX_MOCKS).optional().describe("Canned answers to add. The latest match wins."),
    unmock: z.array(z.string()).optional().describe("The url of each mock to remove, or * for all."),
    cookies: z.array(cookieSchema).optional().describe("Cookies to set."),
    clear_state: z.boolean().optional().describe("Forget all cookies and storage."),
    load_state: z.string().optional().describe("Replace cookies and storage from this file."),
    save_state: z.string().optional().describe("Save cookies and storage to this file."),
  }),
  cli: {
    examples: [
      "hanzo browser configure --device 'Pixel 7' --color-scheme dark",
      `hanzo browser configure --mocks '[{"url": "/api/user", "status": 500}]'`,
      "hanzo browser configure --save-state login.json",
    ],
  },
  access: ({ load_state, save_state }) => ({
    read: load_state ? [load_state] : [],
    write: save_state ? [save_state] : [],
  }),
  call(context, { mocks, unmock, cookies, clear_state, load_state, save_state, ...conditions }) {
    const state = load_state ? readLoginState(context, load_state) : clear_state && { cookies: [], origins: [] };
    return withBrowser(context, async (instance) => {
      const said: string[] = [];
      for (const tab of instance.tabs) tab.requireNoDialog();
      if (mocks || unmock) await changeMocks(instance, mocks ?? [], unmock ?? []);
      if (await changeConditions(instance, conditions)) said.push("Open tabs were reloaded, so their refs are stale.");
      if (state || cookies || save_state) {
        const { page, profile } = await instance.tab();
        if (state) await profile.context.setStorageState(state);
        if (cookies) await profile.context.addCookies(cookies.map((cookie) => toCookie(cookie, page.url())));
        if (state || cookies) said.push("Cookies were changed. Navigate or reload for pages to see that.");
        if (save_state) await writeLoginState(context, save_state, profile.context);
        if (save_state) said.push(`Saved the login state to ${save_state}. Keep it out of version control.`);
      }
      const { memory } = instance;
      const { width, height } = contextOptions(memory.conditions).viewport!;
      const now = { ...memory.conditions, viewport: `${width}x${height}` };
      const lines = [
        ...Object.entries(now).map(([key, it]) => `${key}: ${typeof it === "string" ? it : JSON.stringify(it)}`),
        ...memory.mocks.map((it) => `mock: ${it.method ?? "*"} ${it.url} ${it.abort ? "fails" : it.status ?? 200}`),
      ];
      return { text: [...said, ...instance.notes.take(), ...lines].join("\n"), data: { ...now, mocks: memory.mocks } };
    });
  },
});

async function changeMocks(instance: Instance, added: Mock[], removed: string[]): Promise<void> {
  const { memory, profiles } = instance;
  const unknown = removed.find((url) => url !== "*" && !memory.mocks.some((mock) => mock.url === url));
  if (unknown) throw new ToolError("invalid_input", `No mock has the url ${unknown}. Pass no input to list them.`);
  const isReplaced = (mock: Mock): boolean => added.some((it) => it.url === mock.url && it.method === mock.method);
  const kept = memory.mocks.filter((it) => !removed.includes("*") && !removed.includes(it.url) && !isReplaced(it));
  const mocks = [...kept, ...added];
  if (mocks.length > MAX_MOCKS) throw new ToolError("invalid_input", `There may be at most ${MAX_MOCKS} mocks.`);
  // Only a running browser can tell whether a glob is valid.
  await instance.profile(DEFAULT_PROFILE);
  try {
    for (const profile of profiles.values()) await profile.setMocks(mocks);
  } catch (error) {
    for (const profile of profiles.values()) await profile.setMocks(memory.mocks);
    throw error;
  }
  memory.mocks = mocks;
}

/** Says whether pages had to be reloaded. */
async function changeConditions(instance: Instance, changed: Conditions): Promise<boolean> {
  const { memory, tabs, profiles } = instance;
  const before = memory.conditions;
  // A device brings its own viewport.
  const { viewport: _viewport, ...withoutViewport } = before;
  const after = { ...changed.device === undefined ? before : withoutViewport, ...changed };
  // This refuses an unknown device before anything has changed.
  const { viewport } = contextOptions(after);
  memory.conditions = after;
  if (FIXED_AT_START.some((key) => after[key] !== before[key])) {
    if (instance.connection.attached) await instance.tab();
    await instance.reopen();
    return tabs.length > 0;
  }
  for (const { context } of profiles.values()) await applyToContext(context, changed);
  for (const { page } of tabs) {
    if (changed.device !== undefined) await page.setViewportSize(viewport!);
    await applyToPage(page, changed);
  }
  return false;
}

function toCookie(
  { url, http_only, ...cookie }: z.output<typeof cookieSchema>,
  current: string,
): typeof cookie & { url: string; httpOnly?: boolean } {
  const site = url ?? current;
  if (!/^https?:/.test(site)) throw new ToolError("invalid_input", `The cookie ${cookie.name} needs a url.`);
  return { ...cookie, url: new URL(site).origin, httpOnly: http_only };
}
