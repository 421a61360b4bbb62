import { cppLanguage } from "@codemirror/lang-cpp";
import { highlightCode, tagHighlighter, tags } from "@lezer/highlight";
import type { ComponentChild, VNode } from "preact";
import { hangOf } from "./wrapping";

export const highlighter = tagHighlighter([
  { tag: [tags.keyword, tags.processingInstruction, tags.meta], class: "token-keyword" },
  { tag: tags.standard(tags.typeName), class: "token-type" },
  { tag: [tags.number, tags.string, tags.bool], class: "token-literal" },
  { tag: tags.comment, class: "token-comment" },
]);

/** Code to read, in the editor's colours. */
export function Code({ text }: { text: string }): VNode {
  const lines: ComponentChild[][] = [[]];
  const texts = text.split("\n");
  highlightCode(
    text,
    cppLanguage.parser.parse(text),
    highlighter,
    (piece, classes) => lines.at(-1)?.push(classes ? <span class={classes}>{piece}</span> : piece),
    () => lines.push([]),
  );
  return (
    <pre class="code">
      {lines.map((pieces, index) => (
        <span class="hanging" style={hangOf(texts[index] ?? "")}>
          {pieces}
          {"\n"}
        </span>
      ))}
    </pre>
  );
}
