// What this browser remembers. It may refuse to, and the page then works without.

export function recall(key: string): string | undefined {
  try {
    return localStorage.getItem(`warpline.${key}`) ?? undefined;
  } catch {
    return undefined;
  }
}

export function remember(key: string, value: string): void {
  try {
    localStorage.setItem(`warpline.${key}`, value);
  } catch {}
}
