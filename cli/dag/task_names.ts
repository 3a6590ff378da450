import { createScope } from "../../core/policy/scope.ts";
import { Catalogue } from "../../tools/dag/tasks/catalogue.ts";
import { readTaskFiles } from "../../tools/dag/tasks/files.ts";
import { taskName } from "../../tools/dag/tasks/names.ts";

/** For completions: each task's name and description. A matrix is offered by its own name too. */
export async function taskNames(file?: string): Promise<[string, string?][]> {
  const scope = createScope({});
  const { listed, files } = await Catalogue.of(await readTaskFiles(scope, scope.workspace, file));
  return listed.flatMap(({ id, key, file, spec }) =>
    [taskName(files.nearest.folder, file.folder, key), id].map((
      name,
    ): [string, string?] => [name, spec.description?.split("\n")[0]])
  );
}
