import { useLayoutEffect, useMemo, useRef, useState } from "preact/hooks";
import { Engine } from "./engine";
import type { Fault, Progress, Topics } from "./messages";

export function useEngine(): Engine {
  const engine = useMemo(() => new Engine(), []);
  useLayoutEffect(() => () => engine.endWorker(), [engine]);
  return engine;
}

export interface Task {
  state: "busy" | "stopped" | "failed" | "done";
  progress?: Progress;
  fault?: Fault;
  stop(): void;
  retry(): void;
}

/** The answer, with the fields that it answers, stays until there is a newer one. So does the news. */
export interface Asked<Topic extends keyof Topics> extends Task {
  answer?: Topics[Topic]["answer"];
  answered?: Topics[Topic]["fields"];
  news: Topics[Topic]["news"][];
}

/** Asks whenever the fields change, after they have rested for `delayMs`. Without fields, it asks nothing. */
export function useAnswer<Topic extends keyof Topics>(
  engine: Engine,
  ask: Topic,
  fields: Topics[Topic]["fields"] | undefined,
  delayMs = 0,
): Asked<Topic> {
  type Known = Omit<Asked<Topic>, "stop" | "retry"> & { key?: string };
  const [known, setKnown] = useState<Known>({ state: "busy", news: [] });
  const [attempt, setAttempt] = useState(0);
  const withdraw = useRef(() => {});
  const key = fields && JSON.stringify([fields, attempt]);

  useLayoutEffect(() => {
    if (!key) return;
    const [asked] = JSON.parse(key);
    const learn = (more: Partial<Known>): void => setKnown((before) => ({ ...before, ...more, key }));
    let news: Known["news"] = [];
    const start = (): void => {
      withdraw.current = engine.ask({ ask, ...asked }, (message) => {
        if ("progress" in message) learn({ progress: message.progress });
        if ("error" in message) learn({ state: "failed", fault: message.error });
        if ("answer" in message) learn({ state: "done", answer: message.answer as Known["answer"], answered: asked });
        if ("news" in message) {
          news = [...news, message.news as Known["news"][number]];
          learn({ news });
        }
      });
    };
    learn({ state: "busy", progress: undefined, fault: undefined });
    if (delayMs > 0) {
      const timer = setTimeout(start, delayMs);
      withdraw.current = () => clearTimeout(timer);
    } else {
      start();
    }
    return () => withdraw.current();
  }, [engine, ask, key, delayMs]);

  return {
    ...known,
    ...(known.key !== key && { state: "busy", progress: undefined, fault: undefined }),
    stop: () => {
      withdraw.current();
      setKnown((before) => ({ ...before, state: "stopped" }));
    },
    retry: () => setAttempt(attempt + 1),
  };
}
