// The two package managers for which another cache folder is not enough.
import type { Launch } from "../os/child.ts";
import type { Environment } from "../os/environment.ts";
import { ifPresent, isWithin, lstatIfPresent, parentOf, realPath, statIfPresent } from "../os/paths.ts";
import { StateFolder } from "../os/state.ts";
import type { Scope } from "../policy/scope.ts";
import type { Backend } from "./backend.ts";
import { smallFile } from "./git_files.ts";
import type { Plan } from "./plan.ts";
import { canWrite, unlessClosed } from "./tool_folders.ts";

const MAX_MAVEN_FILES = 200_000;

/** Maven's repository also holds what the user built with `mvn install`, so the workspace's own starts as its likeness. */
export function withMavenRepository(launch: Launch, plan: Plan): Launch {
  const { HOME, MAVEN_OPTS = "" } = launch.env;
  const named = /-Dmaven\.repo\.local=(\S+)/.exec(MAVEN_OPTS) ??
    /<localRepository>([^<]+)</.exec(smallFile(`${HOME}/.m2/settings.xml`)?.replace(/<!--[^]*?-->/g, "") ?? "");
  const theirs = named?.[1].trim().replace("${user.home}", () => HOME) ?? `${HOME}/.m2/repository`;
  const own = `${plan.packageCache}/maven`;
  // Maven's script splits its options at spaces.
  if (canWrite(plan, theirs) || /\s/.test(own + theirs)) return launch;
  if (!lstatIfPresent(own) && unlessClosed(() => statIfPresent(theirs))) {
    // It is filled where no command can write.
    const draft = new StateFolder(`${plan.packageCache}.${crypto.randomUUID()}`).create().path;
    unlessClosed(() => {
      mirror(theirs, draft, { files: MAX_MAVEN_FILES });
      Deno.renameSync(draft, own);
    });
    ifPresent(() => Deno.removeSync(draft, { recursive: true }));
  }
  // From 3.9, Maven also finds what the user installs later.
  const options = `${MAVEN_OPTS} -Dmaven.repo.local=${own} -Dmaven.repo.local.tail=${theirs}`.trim();
  return { ...launch, env: { ...launch.env, MAVEN_OPTS: options } };
}

/** Links to what Maven never writes again, and copies of the rest. */
function mirror(from: string, to: string, left: { files: number }, isBuilt = false): void {
  const entries = [...Deno.readDirSync(from)];
  isBuilt ||= entries.some(({ name }) => name === "maven-metadata-local.xml");
  for (const { name, isDirectory, isFile } of entries) {
    if (left.files-- <= 0) return;
    const [source, target] = [`${from}/${name}`, `${to}/${name}`];
    if (isDirectory) {
      Deno.mkdirSync(target);
      mirror(source, target, left, isBuilt);
    } else if (!isFile || /^_remote\.|\.(lastUpdated|sha1|md5|lock|part)$/.test(name)) continue;
    else if (isBuilt || /SNAPSHOT|^maven-metadata|\.properties$/.test(name)) Deno.copyFileSync(source, target);
    else Deno.symlinkSync(source, target);
  }
}

/** pnpm refuses a store other than the one that installed the project, so the workspace's own is mounted in its place. */
export function withPnpmStore(launch: Launch, plan: Plan, { workspace }: Scope, backend: Backend): [Launch, Plan] {
  const using = (store: string): Launch => ({
    ...launch,
    env: { ...launch.env, npm_config_store_dir: store, pnpm_config_store_dir: store },
  });
  const usual = usualStore(launch.env);
  const store = recordedStore(launch.cwd) ?? recordedStore(workspace) ?? usual;
  const real = unlessClosed(() => realPath(store, launch.cwd));
  if (real && canWrite(plan, real)) return [using(store), plan];
  if (backend.mounts && store === usual) unlessClosed(() => Deno.mkdirSync(store, { recursive: true }));
  const holdsOther = [...plan.writable, ...plan.readOnly].some((it) => real && isWithin(real, it));
  if (!backend.mounts || !real || holdsOther || !unlessClosed(() => statIfPresent(real))?.isDirectory) {
    return [using(`${plan.packageCache}/pnpm-store`), plan];
  }
  // Inside the cache, a command could swap it for a link to any folder.
  const own = new StateFolder(`${plan.packageCache}.pnpm`).create().path;
  return [using(store), { ...plan, writable: [...plan.writable, real], standIns: new Map([[real, own]]) }];
}

function usualStore({ HOME, PNPM_HOME, XDG_DATA_HOME, XDG_CONFIG_HOME = `${HOME}/.config` }: Environment): string {
  const settings = [`${HOME}/.npmrc`, `${XDG_CONFIG_HOME}/pnpm/rc`].map((it) => smallFile(it)).join("\n");
  const named = /^store-dir\s*=\s*(~?\/.*?)\s*$/m.exec(settings)?.[1].replace(/^~/, () => HOME);
  const data = XDG_DATA_HOME ?? `${HOME}/${Deno.build.os === "darwin" ? "Library" : ".local/share"}`;
  return named ?? `${PNPM_HOME ?? `${data}/pnpm`}/store`;
}

/** A command can write this record, so it counts only where it names something like a store. */
function recordedStore(project: string): string | undefined {
  const record = smallFile(`${project}/node_modules/.modules.yaml`, 64 * 1024 * 1024) ?? "";
  const versioned = /^\s*"?storeDir"?: ["']?(\/[^\0"'\n]{1,4000}\/v\d+)["']?,?$/m.exec(record)?.[1];
  return versioned && /pnpm[^/]*(\/store)?$/.test(parentOf(versioned)) ? parentOf(versioned) : undefined;
}
