// Child processes and their output.
export { Masker, maskText } from "../base/mask.ts";
export { Capture, fairShare, plainText } from "../os/capture.ts";
export { Child, signalGroup, signalProcess, stopTree } from "../os/child.ts";
export { followChild, type OutputSink, pump, type Stream } from "../os/child_output.ts";
export { spareDescriptors } from "../os/descriptors.ts";
export { connectLocal, freePorts, type LocalAddress } from "../os/local_socket.ts";
export { processIdentity, sessionOf } from "../os/process_tree.ts";
export { followResizes } from "../os/resizes.ts";
export { findProgram } from "../os/programs.ts";
export { entryArguments, entryCommand, glibcCommand } from "../os/self.ts";
export { isPlainGitFolder, linkedGitFolder } from "../sandbox/git_files.ts";
export { packageCache } from "../sandbox/tool_folders.ts";
export { commandsCanReplace, writableRoots } from "../sandbox/roots.ts";
export type { Finished, RunOptions, StartOptions } from "../services/processes.ts";
