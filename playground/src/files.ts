import { askOnce } from "./engine/engine";
import { keepTrace, traceNamed } from "./engine/traces";
import { type Page, playPage } from "./page";

const LARGEST_TEXT = 4 << 20;

export function saveFile(name: string, text: string): void {
  const link = document.createElement("a");
  link.href = URL.createObjectURL(new Blob([text], { type: "application/octet-stream" }));
  link.download = name;
  link.click();
  setTimeout(() => URL.revokeObjectURL(link.href), 60_000);
}

/** Where a dropped or chosen file leads. Throws with why it leads nowhere. */
export async function openFile(file: File, current: Page): Promise<Page> {
  if (/\.wlt$/i.test(file.name)) {
    const isAwaited = current.view === "play" && current.a.trace === file.name && !traceNamed(file.name);
    keepTrace(file);
    return isAwaited ? current : playPage({ gpu: "", trace: file.name });
  }
  const text = file.size <= LARGEST_TEXT ? await file.text() : undefined;
  if (text === undefined || text.includes("\0")) {
    throw new Error(
      `${file.name} is neither a .wlt trace nor UTF-8 text of at most 4 MiB. The installed program's 'warpline convert' makes a .wlt from other traces.`,
    );
  }
  const code = text.replace(/\r\n?/g, "\n");
  const isExercise = await askOnce("is_exercise", { text: code });
  return isExercise ? { view: "exercise", name: file.name, source: code } : playPage({ code });
}
