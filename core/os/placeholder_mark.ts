// How any hanzo knows the empty folders and files with which the guard holds names, even those of one that was killed.
const STICKY = 0o1000;
const [FOLDER_MODE, FILE_MODE] = [STICKY | 0o755, STICKY | 0o644];
/** A write changes the time, and so makes the file the user's own. */
const FILE_TIME = new Date("2001-01-01T00:00:00Z");

export function markFolder(path: string): void {
  Deno.chmodSync(path, FOLDER_MODE);
}

export function markFile(path: string): void {
  Deno.chmodSync(path, FILE_MODE);
  Deno.utimeSync(path, FILE_TIME, FILE_TIME);
}

/** It is a placeholder only while it is empty, too. */
export function isMarkedFolder({ isDirectory, mode }: Deno.FileInfo): boolean {
  return isDirectory && (mode! & 0o7777) === FOLDER_MODE;
}

export function isMarkedFile({ isFile, mode, mtime }: Deno.FileInfo): boolean {
  return isFile && (mode! & 0o7777) === FILE_MODE && mtime?.getTime() === FILE_TIME.getTime();
}
