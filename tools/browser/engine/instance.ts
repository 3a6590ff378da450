import type { BrowserContextOptions, Download, Page } from "playwright-core";
import { type Scope, settlesWithin } from "../../../core/kit/tool.ts";
import { Tab } from "../page/tab.ts";
import { Traffic } from "../page/traffic.ts";
import { checkFile } from "./addresses.ts";
import { applyToContext, applyToPage, contextOptions } from "./conditions.ts";
import type { Conditions, Mock } from "./conditions_schema.ts";
import { briefly, isClosed } from "./failures.ts";
import type { Connection } from "./launch.ts";
import { newPage } from "./new_page.ts";
import { Notes } from "./notes.ts";
import { Profile } from "./profile.ts";

export const DEFAULT_PROFILE = "default";

/** What outlives a crash of the browser. */
export interface Memory {
  /** That of the latest call. */
  scope: Scope;
  conditions: Conditions;
  mocks: Mock[];
  /** Refs are never reused, so one from another tab or an earlier page cannot name something else. */
  lastRef: number;
}

export interface Downloaded {
  download: Download;
  savedAs?: string;
}

/** One running browser, with its profiles and tabs. */
export class Instance {
  readonly tabs: Tab[] = [];
  readonly profiles: Map<string, Profile> = new Map();
  readonly downloads: Downloaded[] = [];
  readonly traffic: Traffic = new Traffic();
  /** What pages did that the next action's reply should mention. */
  readonly notes: Notes = new Notes();
  current?: Tab;
  #lastTab = 0;

  constructor(readonly connection: Connection, readonly memory: Memory, readonly warn: (warning: string) => void) {}

  /** Whether the browser is still there. It is asked, since news of a crash may still be on its way. */
  async answers(): Promise<boolean> {
    try {
      await (await this.connection.browser.newBrowserCDPSession()).detach();
      return true;
    } catch (error) {
      if (isClosed(error) || !this.connection.browser.isConnected()) return false;
      throw error;
    }
  }

  /** The tab that calls act on. One that has crashed is replaced. */
  async tab(): Promise<Tab> {
    if (!this.current) await this.profile(DEFAULT_PROFILE);
    const crashed = this.current?.crashed ? this.current : undefined;
    if (crashed) {
      await this.open(crashed.profile.name);
      this.warn(`Tab ${crashed.id} (${crashed.page.url()}) had crashed, and was replaced.`);
      await crashed.page.close();
    }
    const tab = this.current ??= this.tabs.at(-1) ?? await this.open(DEFAULT_PROFILE);
    // A browser that hanzo attached to may already show any file.
    await this.admit(tab, tab.page.url(), this.connection.attached);
    return tab;
  }

  /** Opens a blank tab, and makes it the current one. */
  async open(profileName: string): Promise<Tab> {
    const profile = await this.profile(profileName);
    const tab = this.#adopt(await newPage(this.connection.browser, profile.context), profile);
    await tab.ready;
    return this.current = tab;
  }

  /** Readies a tab for an address, or refuses it. */
  async admit({ profile }: Tab, url: string, check = true): Promise<void> {
    if (!url.startsWith("file:")) return;
    if (check) checkFile(url, this.memory.scope);
    await profile.guardFiles(
      (it) => checkFile(it, this.memory.scope),
      (it) => this.notes.add(`Blocked: ${it.message}`),
    );
  }

  async profile(name: string): Promise<Profile> {
    const known = this.profiles.get(name);
    if (known) return known;
    const { attached, browser } = this.connection;
    const context = attached && name === DEFAULT_PROFILE ? browser.contexts()[0] : undefined;
    return await (context ? this.#register(new Profile(name, context)) : this.#create(name));
  }

  /** Moves logins and tabs into new profiles, for conditions that cannot change under a running page. */
  async reopen(): Promise<void> {
    const { current, connection: { browser, attached } } = this;
    let successor: Tab | undefined;
    for (const old of [...this.profiles.values()]) {
      // The tabs of a browser that hanzo attached to stay as they are, beside a copy of the current one.
      const borrowed = attached && old.context === browser.contexts()[0];
      await this.#create(old.name, await old.context.storageState({ indexedDB: true }));
      for (const tab of this.tabs.filter((it) => it.profile === old && (!borrowed || it === current))) {
        const copy = await this.open(old.name);
        if (!borrowed) copy.id = tab.id;
        if (tab === current) successor = copy;
        await this.#revisit(copy, tab.page.url());
      }
      if (!borrowed) await old.context.close();
    }
    this.current = successor;
  }

  async #revisit(tab: Tab, url: string): Promise<void> {
    if (!/^(https?|file|data):/.test(url)) return;
    try {
      await this.admit(tab, url);
      await tab.untilDialog(tab.page.goto(url, { waitUntil: "domcontentloaded" }));
    } catch (error) {
      this.notes.add(`Tab ${tab.id} could not be reloaded: ${briefly(error)}.`);
    }
  }

  async #create(name: string, storageState?: BrowserContextOptions["storageState"]): Promise<Profile> {
    const options = { ...contextOptions(this.memory.conditions), storageState };
    return await this.#register(new Profile(name, await this.connection.browser.newContext(options)));
  }

  async #register(profile: Profile): Promise<Profile> {
    const { context } = profile;
    await applyToContext(context, this.memory.conditions);
    await profile.setMocks(this.memory.mocks);
    this.traffic.watch(context);
    context.on("page", (page) => this.#adopt(page, profile));
    for (const page of context.pages()) this.#adopt(page, profile);
    this.profiles.set(profile.name, profile);
    return profile;
  }

  #adopt(page: Page, profile: Profile): Tab {
    const known = this.tabs.find((tab) => tab.page === page);
    if (known) return known;
    const tab = new Tab(++this.#lastTab, page, profile, this);
    this.tabs.push(tab);
    tab.ready = settlesWithin(Promise.all([tab.ready, applyToPage(page, this.memory.conditions)]), 10_000);
    page.on("popup", (popup) => this.#adopt(popup, profile).opener = tab);
    page.on("download", (download) => {
      this.downloads.push({ download });
      this.notes.add(`Download: ${JSON.stringify(download.suggestedFilename())}. Save it with the action download.`);
    });
    page.on("close", () => {
      this.tabs.splice(this.tabs.indexOf(tab), 1);
      if (this.current !== tab) return;
      this.current = tab.opener && this.tabs.includes(tab.opener) ? tab.opener : this.tabs.at(-1);
      this.notes.add(`Tab ${tab.id} closed.${this.current ? ` Now on tab ${this.current.id}.` : ""}`);
    });
    return tab;
  }
}
