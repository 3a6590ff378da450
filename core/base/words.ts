/** Such as `a, b and 3 more`. */
export function listed(names: readonly string[], most = 10): string {
  return names.slice(0, most).join(", ") + (names.length > most ? ` and ${names.length - most} more` : "");
}
