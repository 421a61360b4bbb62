import type { VNode } from "preact";

/** Text in which `code` and **defined terms** are marked so. */
export function Words({ text }: { text: string }): VNode {
  const pieces = text.split(/(`[^`]+`|\*\*[^*]+\*\*)/).map((piece, index) => {
    if (index % 2 === 0) return piece;
    return piece.startsWith("`") ? <code>{piece.slice(1, -1)}</code> : <dfn>{piece.slice(2, -2)}</dfn>;
  });
  return <>{pieces}</>;
}

export function Prose({ text }: { text: string }): VNode {
  return (
    <p>
      <Words text={text} />
    </p>
  );
}
