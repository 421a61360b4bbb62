import type { VNode } from "preact";

/** The only place where a string becomes markup. It takes the engine's "_html" fields, and nothing else. */
export function Markup({ html }: { html: string }): VNode {
  return <div class="markup" dangerouslySetInnerHTML={{ __html: html }} />;
}
