import type { ComponentChildren, VNode } from "preact";
import { useEffect, useState } from "preact/hooks";
import type { Task } from "../engine/hooks";
import type { Fault } from "../engine/messages";
import { Words } from "./prose";

// A quick answer should not make the page flicker.
const PATIENCE_MS = 250;

export function useIsSlow(isBusy: boolean): boolean {
  const [isSlow, setSlow] = useState(false);
  useEffect(() => {
    setSlow(false);
    const timer = isBusy ? setTimeout(() => setSlow(true), PATIENCE_MS) : undefined;
    return () => clearTimeout(timer);
  }, [isBusy]);
  return isBusy && isSlow;
}

export function FaultNote({ fault, children }: { fault: Fault; children?: ComponentChildren }): VNode {
  const { message, line } = fault;
  return (
    <p class="fault" role="alert">
      {line !== undefined && <b>Line {line}: </b>}
      <Words text={message} />
      {/\s--[a-z]|'warpline [a-z]/.test(message) && (
        <small>Such options and commands need the installed program.</small>
      )}
      {children}
    </p>
  );
}

/** A slow task's progress with a way to stop it, or why it has no answer. */
export function Status({ task, doing, hidesFault }: { task: Task; doing: string; hidesFault?: boolean }): VNode | null {
  const isSlow = useIsSlow(task.state === "busy");
  if (task.fault && task.state === "failed") return hidesFault ? null : <FaultNote fault={task.fault} />;
  if (!isSlow && task.state !== "stopped") return null;
  const { progress } = task;
  const count = (number: number): string => number.toLocaleString("en");
  return (
    <div class="status">
      <span>
        {isSlow ? doing : "Stopped"}
        {isSlow && progress && `: ${progress.kernel}, block ${count(progress.done)} of ${count(progress.of)}`}
      </span>
      {isSlow &&
        (progress ? (
          <progress aria-label={doing} value={progress.done} max={progress.of} />
        ) : (
          <progress aria-label={doing} />
        ))}
      <button type="button" onClick={isSlow ? task.stop : task.retry}>
        {isSlow ? "Stop" : "Run again"}
      </button>
    </div>
  );
}
