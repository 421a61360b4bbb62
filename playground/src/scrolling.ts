// Back and a reload return to where the reader was. The browser cannot do that itself, since a lesson is still short
// when it tries, and grows as its kernels run.
import { useEffect } from "preact/hooks";

const REST_MS = 400;
const READER_EVENTS = ["wheel", "pointerdown", "keydown", "input"];

export function useScrollMemory(visit: number): void {
  useEffect(() => {
    history.scrollRestoration = "manual";
    const visiting = new AbortController();
    const options = { signal: visiting.signal, capture: true, passive: true };

    const wanted: number = history.state?.scrollY ?? 0;
    const growth = new ResizeObserver(() => scrollTo(0, wanted));
    let isReturning = wanted > 0;
    const leaveToReader = (): void => {
      isReturning = false;
      growth.disconnect();
    };
    scrollTo(0, wanted);
    if (isReturning) growth.observe(document.querySelector("main") ?? document.body);
    for (const type of READER_EVENTS) addEventListener(type, leaveToReader, options);

    let timer: number | undefined;
    const note = (): void => {
      if (!isReturning && scrollY !== (history.state?.scrollY ?? 0)) history.replaceState({ scrollY }, "");
    };
    const noteAtRest = (): void => {
      clearTimeout(timer);
      timer = setTimeout(note, REST_MS);
    };
    addEventListener("scroll", noteAtRest, options);
    addEventListener("click", note, options);
    addEventListener("popstate", () => clearTimeout(timer), options);
    return () => {
      visiting.abort();
      growth.disconnect();
      clearTimeout(timer);
    };
  }, [visit]);
}
