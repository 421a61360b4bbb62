// What the editor draws beside the text: each line's costs, the line whose picture is shown, and an error.
import type { Diagnostic } from "@codemirror/lint";
import { type EditorState, StateEffect, StateField, type Text } from "@codemirror/state";
import { Decoration, type DecorationSet, EditorView, WidgetType } from "@codemirror/view";
import type { Fault } from "../engine/messages";

const MOST_COSTS_OF_A_LINE = 3;

export interface Cost {
  line: number;
  text: string;
  tip: string;
  grade: string;
  kernel: number;
  instruction: number;
}

class CostsWidget extends WidgetType {
  constructor(private readonly costs: Cost[]) {
    super();
  }

  override eq(other: CostsWidget): boolean {
    return JSON.stringify(other.costs) === JSON.stringify(this.costs);
  }

  toDOM(): HTMLElement {
    const all = Object.assign(document.createElement("span"), { className: "costs" });
    for (const { text, tip, grade, kernel, instruction } of this.costs) {
      const cost = Object.assign(document.createElement("span"), { textContent: text, title: tip });
      cost.className = `cost ${grade}`;
      Object.assign(cost.dataset, { kernel, instruction });
      all.append(cost);
    }
    return all;
  }
}

export const showMarks = StateEffect.define<{ costs: Cost[]; line?: number }>();

function decorationsOf(text: Text, costs: Cost[], shownLine?: number): DecorationSet {
  const exists = (line: number): boolean => line >= 1 && line <= text.lines;
  const ranges = [...new Set(costs.map(({ line }) => line))].filter(exists).map((line) => {
    const own = costs.filter((cost) => cost.line === line).slice(0, MOST_COSTS_OF_A_LINE);
    return Decoration.widget({ widget: new CostsWidget(own), side: 1 }).range(text.line(line).to);
  });
  if (shownLine && exists(shownLine) && text.lines > 1)
    ranges.push(Decoration.line({ class: "shown-line" }).range(text.line(shownLine).from));
  return Decoration.set(ranges, true);
}

export const marks = StateField.define<DecorationSet>({
  create: () => Decoration.none,
  update(before, { effects, changes, newDoc }) {
    const shown = effects.find((effect) => effect.is(showMarks));
    return shown ? decorationsOf(newDoc, shown.value.costs, shown.value.line) : before.map(changes);
  },
  provide: (field) => EditorView.decorations.from(field),
});

export function diagnosticsOf(state: EditorState, fault?: Fault): Diagnostic[] {
  if (!fault?.line || fault.line > state.doc.lines) return [];
  const line = state.doc.line(fault.line);
  const { message } = fault;
  if (!fault.column) return [{ from: line.to - line.text.trimStart().length, to: line.to, severity: "error", message }];
  // The engine counts characters, and JavaScript halves of some.
  const from = line.from + [...line.text].slice(0, fault.column - 1).join("").length;
  const to = Math.max(state.wordAt(from)?.to ?? 0, Math.min(from + 1, line.to));
  return [{ from: Math.max(line.from, Math.min(from, to - 1)), to, severity: "error", message }];
}
