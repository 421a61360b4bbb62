import { useCallback, useEffect, useRef, useState } from "preact/hooks";
import { addressOf, pageAt } from "./address";
import { FIRST_PAGE } from "./bench/examples";
import type { Page } from "./page";

// Safari refuses a page that rewrites its address too often.
const ADDRESS_DELAY_MS = 350;

interface Place {
  page: Page;
  /** Counts the links followed, so that a view can start afresh. */
  visit: number;
  fault?: string;
}

export interface Navigation extends Place {
  /** Changes the page in place. */
  change<Kind extends Page>(how: (page: Kind) => Kind): void;
  /** Goes to a page from which Back returns. */
  go(page: Page): void;
}

function placeHere(visit: number): Place {
  try {
    return { page: pageAt(location.hash), visit };
  } catch (error) {
    const fault = `This link cannot be opened, because ${(error as Error).message}. Ask for the whole link again.`;
    return { page: FIRST_PAGE, visit, fault };
  }
}

export function useNavigation(): Navigation {
  const [place, setPlace] = useState(() => placeHere(0));
  const latest = useRef(place);
  const timer = useRef<number>(undefined);
  const show = useCallback((next: Place): void => {
    latest.current = next;
    setPlace(next);
  }, []);

  const writeAddress = useCallback((): void => {
    if (timer.current === undefined) return;
    clearTimeout(timer.current);
    timer.current = undefined;
    history.replaceState(history.state, "", addressOf(latest.current.page));
  }, []);

  useEffect(() => {
    const follow = (): void => {
      clearTimeout(timer.current);
      timer.current = undefined;
      show(placeHere(latest.current.visit + 1));
    };
    addEventListener("hashchange", follow);
    // A click may follow a link, and Back should then return to the latest change.
    addEventListener("click", writeAddress, true);
    return () => {
      removeEventListener("hashchange", follow);
      removeEventListener("click", writeAddress, true);
    };
  }, [show, writeAddress]);

  return {
    ...place,
    change: <Kind extends Page>(how: (page: Kind) => Kind) => {
      show({ page: how(latest.current.page as Kind), visit: latest.current.visit });
      clearTimeout(timer.current);
      timer.current = setTimeout(writeAddress, ADDRESS_DELAY_MS);
    },
    go: (page) => {
      writeAddress();
      if (page !== latest.current.page) history.pushState(null, "", addressOf(page));
      show({ page, visit: latest.current.visit + 1 });
    },
  };
}
