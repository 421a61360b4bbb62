// A wrapped line goes on to the right of its own start, so that the code keeps its shape in a narrow editor.
import { countColumn, type Range } from "@codemirror/state";
import { Decoration, type DecorationSet, EditorView, ViewPlugin, type ViewUpdate } from "@codemirror/view";

const TAB_COLUMNS = 4;
const MOST_COLUMNS = 16;

/** The style of a line, for the class "hanging". */
export function hangOf(line: string): string {
  const indent = countColumn(line, TAB_COLUMNS, line.search(/\S|$/));
  return `--hang: ${Math.min(indent + TAB_COLUMNS, MOST_COLUMNS)}ch`;
}

function hangsInView({ state, viewport }: EditorView): DecorationSet {
  const ranges: Range<Decoration>[] = [];
  for (let at = viewport.from; at <= viewport.to; ) {
    const { from, to, text } = state.doc.lineAt(at);
    ranges.push(Decoration.line({ class: "hanging", attributes: { style: hangOf(text) } }).range(from));
    at = to + 1;
  }
  return Decoration.set(ranges);
}

const hanging = ViewPlugin.define(
  (view) => ({
    hangs: hangsInView(view),
    update({ docChanged, viewportChanged }: ViewUpdate) {
      if (docChanged || viewportChanged) this.hangs = hangsInView(view);
    },
  }),
  { decorations: ({ hangs }) => hangs },
);

export const wrapping = [EditorView.lineWrapping, hanging];
