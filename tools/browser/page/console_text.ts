// This runs inside the page. It is sent as its source, so it may use nothing from outside itself.
import type { Dom } from "./scripts.ts";

/** The arguments of a console call as one text, with `%s` and the like filled in. It runs none of the page's getters. `previews` are the browser's short forms, from the moment of the call. */
export function consoleText(_first: unknown, { values, previews }: { values: Dom[]; previews: string[] }): string {
  const [MAX_DEPTH, MAX_ITEMS, MAX_STRING] = [5, 50, 500];
  let room = 1000;
  const tagOf = (value: Dom): string => Object.prototype.toString.call(value).slice(8, -1);

  function show(value: Dom, outer: Dom[]): string {
    if (typeof value === "string") {
      return JSON.stringify(value.length > MAX_STRING ? `${value.slice(0, MAX_STRING)}…` : value);
    }
    if (typeof value === "bigint") return `${value}n`;
    if (typeof value === "function") return `[Function ${value.name || "anonymous"}]`;
    if (typeof value !== "object" || value === null) return Object.is(value, -0) ? "-0" : String(value);
    if (outer.includes(value)) return "[Circular]";
    try {
      return showObject(value, [...outer, value]);
    } catch {
      // Another origin's window, or a proxy that has been revoked.
      return "[Unreadable]";
    }
  }

  function showObject(value: Dom, path: Dom[]): string {
    const tag = tagOf(value);
    if (tag === "Date") return isNaN(value) ? "Invalid Date" : value.toISOString();
    if (tag === "RegExp" || tag === "URL") return String(value);
    if (/Element$/.test(tag) && value.localName) {
      return `<${[value.localName + (value.id && `#${value.id}`), ...[...value.classList].slice(0, 3)].join(".")}>`;
    }
    if (/^(Window|HTMLDocument|Text|Promise|WeakMap|WeakSet|ArrayBuffer)$/.test(tag)) return `[${tag}]`;
    const isError = tag === "Error" || tag === "DOMException";
    const isList = Array.isArray(value) || /^(Set|\w+Array|NodeList|HTMLCollection)$/.test(tag);
    const size = isList || tag === "Map" ? value.size ?? value.length : undefined;
    const name = `${Object.getPrototypeOf(value)?.constructor?.name ?? "Object"}${
      size === undefined ? "" : `(${size})`
    }`;
    if (path.length > MAX_DEPTH || room <= 0) return `[${name}]`;
    const list = (items: Iterable<Dom>, count: number, each: (item: Dom) => string): string => {
      const shown: string[] = [];
      for (const item of items) {
        if (shown.length === MAX_ITEMS || room-- <= 0) break;
        shown.push(each(item));
      }
      return [...shown, ...count > shown.length ? [`… ${count - shown.length} more`] : []].join(", ");
    };
    if (isList) return `${Array.isArray(value) ? "" : `${name} `}[${list(value, size, (it) => show(it, path))}]`;
    if (tag === "Map") {
      return `${name} {${list(value, size, ([key, it]) => `${show(key, path)} => ${show(it, path)}`)}}`;
    }
    // The browser's own objects, such as a Response or an Event, keep what they hold behind getters of its own.
    const isBuiltIn = !isError && tag !== "Object" && /\[native code\]/.test(String(value.constructor));
    const keys = isError
      ? Object.keys(value).filter((key) => !/^(cause|name|message|stack)$/.test(key))
      : Object.keys(value);
    if (isBuiltIn) {
      for (const key in value) {
        if (/^[a-z]/.test(key) && !keys.includes(key) && Object(value[key]) !== value[key]) keys.push(key);
      }
    }
    const fields = list(keys, keys.length, (key) => {
      const isComputed = !isBuiltIn && Object.getOwnPropertyDescriptor(value, key)?.get;
      return `${/^[\w$]+$/.test(key) ? key : JSON.stringify(key)}: ${isComputed ? "[Getter]" : show(value[key], path)}`;
    });
    if (!isError) return `${name === "Object" ? "" : `${name} `}{${fields}}`;
    const [heading, stack] = [`${value.name}: ${value.message}`, String(value.stack ?? "")];
    const frames = path.length > 1 && !path.slice(0, -1).every((it) => tagOf(it) === "Error")
      ? ""
      : /\n {4}at [^]*/.exec(stack)?.[0] ?? "";
    return `${heading}${fields && ` {${fields}}`}${frames}${
      "cause" in value ? `\nCaused by: ${show(value.cause, path)}` : ""
    }`;
  }

  /** A preview has an array's first hundred items, or an object's first five fields. */
  function hasChanged(value: Dom, preview: string): boolean {
    const short = (it: Dom): string | undefined =>
      Array.isArray(it)
        ? `Array(${it.length})`
        : Object(it) === it || String(it).length > 50 || !/^(string|number|boolean)$/.test(typeof it)
        ? undefined
        : String(it);
    const fields = Object.keys(value).slice(0, 101).map((
      key,
    ) => [key, short(Object.getOwnPropertyDescriptor(value, key)!.value)]);
    if (preview.startsWith("[")) {
      const isFlat = fields.length === value.length && fields.length <= 100 &&
        fields.every(([, it]) => it !== undefined);
      return isFlat && preview !== `[${fields.map(([, it]) => it).join(", ")}]`;
    }
    return fields.slice(0, 5).some(([key, it]) =>
      it !== undefined && ![",", "}"].some((end) => preview.includes(`${key}: ${it}${end}`))
    );
  }

  const plain = (value: Dom): string => {
    if (typeof value === "string") return value;
    const preview = previews[values.indexOf(value)] ?? "";
    const isShort = typeof value === "object" && /^[[{]/.test(preview) && !(value?.length > 100);
    return isShort && hasChanged(value, preview) ? `${preview} (since changed to ${show(value, [])})` : show(value, []);
  };
  const rest = values.slice(1);
  const first = typeof values[0] !== "string" || !rest.length
    ? plain(values[0])
    : values[0].replace(/%([sdifoOc%])/g, (all, kind) => {
      if (kind === "%") return "%";
      if (!rest.length) return all;
      const value = rest.shift();
      return kind === "c" ? "" : plain(value);
    });
  return [first, ...rest.map(plain)].join(" ");
}
