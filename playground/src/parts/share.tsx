import type { VNode } from "preact";
import { useEffect, useState } from "preact/hooks";
import { addressOf } from "../address";
import type { Page } from "../page";

const TOAST_MS = 4000;

function contentsOf(page: Page): string {
  if (page.view === "play" && page.a.trace) return `It cannot hold the trace, so send ${page.a.trace} with it.`;
  if (page.view === "exercise")
    return page.answer === undefined ? "It holds the exercise, with no answer." : "It holds your answer too.";
  return "It holds all that is on this page.";
}

/** Copies a link to `page`, and says what that link holds. */
export function ShareButton({ label, page }: { label: string; page: Page }): VNode {
  const [said, setSaid] = useState("");
  useEffect(() => {
    const timer = said ? setTimeout(() => setSaid(""), TOAST_MS) : undefined;
    return () => clearTimeout(timer);
  }, [said]);
  const share = async (): Promise<void> => {
    const link = new URL(addressOf(page), location.href).href;
    try {
      await navigator.clipboard.writeText(link);
      setSaid(`The link is copied. ${contentsOf(page)}`);
    } catch {
      // A host without HTTPS gives a page no clipboard.
      prompt(`Copy this link. ${contentsOf(page)}`, link);
    }
  };
  return (
    <>
      <button type="button" onClick={share}>
        {label}
      </button>
      <output class={said && "toast"}>{said}</output>
    </>
  );
}
