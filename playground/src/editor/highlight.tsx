import { cppLanguage } from "@codemirror/lang-cpp";
import { highlightCode, tagHighlighter, tags } from "@lezer/highlight";
import type { ComponentChild, VNode } from "preact";

export const highlighter = tagHighlighter([
  { tag: [tags.keyword, tags.processingInstruction, tags.meta], class: "token-keyword" },
  { tag: tags.standard(tags.typeName), class: "token-type" },
  { tag: [tags.number, tags.string, tags.bool], class: "token-literal" },
  { tag: tags.comment, class: "token-comment" },
]);

/** Code to read, in the editor's colours. */
export function Code({ text }: { text: string }): VNode {
  const pieces: ComponentChild[] = [];
  highlightCode(
    text,
    cppLanguage.parser.parse(text),
    highlighter,
    (piece, classes) => pieces.push(classes ? <span class={classes}>{piece}</span> : piece),
    () => pieces.push("\n"),
  );
  return (
    // biome-ignore lint/a11y/noNoninteractiveTabindex: the keyboard must be able to scroll it
    <pre class="code" tabIndex={0}>
      {pieces}
    </pre>
  );
}
