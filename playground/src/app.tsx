import type { VNode } from "preact";
import { useEffect, useRef, useState } from "preact/hooks";
import { FIRST_PAGE } from "./bench/examples";
import { Playground } from "./bench/playground";
import { OwnExercise } from "./course/exercise";
import { Lesson } from "./course/lesson";
import { Syllabus } from "./course/syllabus";
import type { Catalogue } from "./engine/messages";
import { openFile } from "./files";
import { Header } from "./header";
import { useNavigation } from "./navigation";
import type { PlayPage } from "./page";
import { useScrollMemory } from "./scrolling";

/** Whether files are being dragged over the window. */
function useDrop(take: (file: File) => void): boolean {
  const [isOver, setOver] = useState(false);
  useEffect(() => {
    const listen = (event: DragEvent): void => {
      if (!event.dataTransfer?.types.includes("Files")) return;
      // The editor would insert the file's bytes.
      event.preventDefault();
      event.stopPropagation();
      setOver(event.type === "dragover");
      const file = event.dataTransfer.files[0];
      if (event.type === "drop" && file) take(file);
    };
    const types = ["dragover", "dragleave", "drop"] as const;
    for (const type of types) addEventListener(type, listen, true);
    return () => {
      for (const type of types) removeEventListener(type, listen, true);
    };
  }, [take]);
  return isOver;
}

export function App({ catalogue }: { catalogue: Catalogue }): VNode {
  const { page, visit, fault, change, go } = useNavigation();
  const [refusal, setRefusal] = useState<{ visit: number; message: string }>();
  const alert = refusal?.visit === visit ? refusal.message : fault;
  const lastPlayed = useRef<PlayPage>(FIRST_PAGE);
  if (page.view === "play") lastPlayed.current = page;

  const open = (chosen: File): void => {
    openFile(chosen, page).then(go, ({ message }: Error) => {
      setRefusal({ visit, message });
      scrollTo(0, 0);
    });
  };
  const isDragging = useDrop(open);

  useScrollMemory(visit);
  const main = useRef<HTMLElement>(null);
  useEffect(() => {
    if (visit > 0 && document.activeElement === document.body) main.current?.focus({ preventScroll: true });
  }, [visit]);
  useEffect(() => {
    const lesson = page.view === "lesson" && catalogue.lessons.find(({ name }) => name === page.name);
    document.title = lesson
      ? `${lesson.question} · warpline`
      : `warpline ${page.view === "play" ? "playground" : page.view}`;
  }, [page, catalogue]);

  return (
    <>
      <Header page={page} toPlayground={() => go(lastPlayed.current)} />
      <main ref={main} tabIndex={-1}>
        {alert && (
          <p class="fault" role="alert">
            {alert}
          </p>
        )}
        {page.view === "play" && <Playground {...{ catalogue, page, visit, change, go, open }} />}
        {page.view === "lessons" && <Syllabus catalogue={catalogue} open={open} />}
        {page.view === "lesson" && <Lesson key={visit} {...{ catalogue, page, change }} />}
        {page.view === "exercise" && <OwnExercise key={visit} {...{ page, change, open }} />}
      </main>
      <footer>
        warpline {catalogue.version} runs inside this page, and your code stays on your computer.{" "}
        <a href="licences.txt">Licences</a>
      </footer>
      {isDragging && <div class="dropping">Drop a trace (.wlt), a kernel or an exercise</div>}
    </>
  );
}
