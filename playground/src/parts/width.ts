import type { RefObject } from "preact";
import { useLayoutEffect, useRef, useState } from "preact/hooks";

const STEP = 10;
const WIDEST = 900;

/** The width to draw pictures at inside an element, so that their text is never scaled. 0 until it is known. */
export function useWidth<Kind extends HTMLElement>(): [RefObject<Kind | null>, number] {
  const element = useRef<Kind>(null);
  const [width, setWidth] = useState(0);
  useLayoutEffect(() => {
    const observer = new ResizeObserver(([entry]) => {
      if (entry) setWidth(Math.min(WIDEST, STEP * Math.floor(entry.contentRect.width / STEP)));
    });
    if (element.current) observer.observe(element.current);
    return () => observer.disconnect();
  }, []);
  return [element, width];
}
