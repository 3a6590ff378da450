// The user's files: their text, and changes to them.
export {
  binaryFileError,
  decode,
  detectEncoding,
  encode,
  type Encoding,
  encodingName,
  isMostlyUtf8,
} from "../os/encoding.ts";
export { decodeDocument, decodeUnlabelled } from "../os/text.ts";
export { firstEnding, type LineEnding, splitLines, type TextEdit, TextFile, withoutEnding } from "../os/text_file.ts";
export {
  type Change,
  CHANGE_OBSERVER,
  type ChangedFile,
  type ChangeObserver,
  type Edit,
  editOfUnchanged,
  type EditPass,
  type ObservedFile,
  type Rewrite,
  type RewriteMeans,
  type Rewritten,
  type Transfer,
  type Write,
} from "../services/changes/change.ts";
export { editBytes, MAX_EDITED_IN_THREAD } from "../services/changes/edit_bytes.ts";
export type { PastChange } from "../services/changes/engine.ts";
export type { Replacement } from "../services/changes/replace_paths.ts";
export { SeenFiles } from "../services/changes/seen.ts";
export { Files, freeName, previewChanges } from "../services/files.ts";
