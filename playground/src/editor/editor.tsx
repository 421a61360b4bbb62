import { defaultKeymap, history, historyKeymap } from "@codemirror/commands";
import { cpp } from "@codemirror/lang-cpp";
import { bracketMatching, syntaxHighlighting } from "@codemirror/language";
import { setDiagnostics } from "@codemirror/lint";
import { EditorView, keymap, lineNumbers, placeholder } from "@codemirror/view";
import type { VNode } from "preact";
import { useLayoutEffect, useRef } from "preact/hooks";
import type { Fault } from "../engine/messages";
import { highlighter } from "./highlight";
import { type Cost, diagnosticsOf, marks, showMarks } from "./marks";
import { wrapping } from "./wrapping";

interface Props {
  label: string;
  code: string;
  edit(code: string): void;
  /** Without them, the marks stay where they are, and move with the text. */
  marked?: { costs: Cost[]; line?: number; fault?: Fault };
  choose(kernel: number, instruction: number): void;
}

/** Code that is copied from a chat or a web page comes with Markdown's fences and with spaces that do not break. */
function plainCode(pasted: string): string {
  return pasted.replace(/^[ \t]*```[\w+]*[ \t]*(\r?\n|$)/gm, "").replaceAll("\u00a0", " ");
}

// Tab is left to the browser, so that the keyboard is never trapped here.
function newEditor(parent: HTMLElement, latest: { current: Props }): EditorView {
  return new EditorView({
    parent,
    extensions: [
      lineNumbers(),
      history(),
      keymap.of([...defaultKeymap, ...historyKeymap]),
      cpp(),
      syntaxHighlighting(highlighter),
      bracketMatching(),
      placeholder("Type an index expression such as a[threadIdx.x * 2], or paste a kernel."),
      marks,
      wrapping,
      EditorView.clipboardInputFilter.of(plainCode),
      EditorView.contentAttributes.of({ "aria-label": latest.current.label, tabindex: "0" }),
      EditorView.updateListener.of(({ docChanged, state }) => {
        if (docChanged && state.doc.toString() !== latest.current.code) latest.current.edit(state.doc.toString());
      }),
    ],
    doc: latest.current.code,
  });
}

export function Editor(props: Props): VNode {
  const parent = useRef<HTMLDivElement>(null);
  const editor = useRef<EditorView>(undefined);
  const latest = useRef(props);
  latest.current = props;
  const { code, marked } = props;

  useLayoutEffect(() => {
    if (parent.current) editor.current = newEditor(parent.current, latest);
    return () => editor.current?.destroy();
  }, []);

  useLayoutEffect(() => {
    const view = editor.current;
    if (!view || view.state.doc.toString() === code) return;
    // Text that is added at the end should come into view.
    const isLonger = code.startsWith(view.state.doc.toString().trimEnd());
    const changes = view.state.changes({ from: 0, to: view.state.doc.length, insert: code });
    view.dispatch({ changes, ...(isLonger && { selection: { anchor: changes.newLength }, scrollIntoView: true }) });
  }, [code]);

  const marking = marked && JSON.stringify(marked);
  useLayoutEffect(() => {
    const view = editor.current;
    if (!view || !marking) return;
    const { costs, line, fault } = JSON.parse(marking);
    view.dispatch(
      { effects: showMarks.of({ costs, line }) },
      setDiagnostics(view.state, diagnosticsOf(view.state, fault)),
    );
  }, [marking]);

  const choose = ({ target }: PointerEvent): void => {
    const { kernel, instruction } = (target as HTMLElement).dataset;
    if (kernel) props.choose(Number(kernel), Number(instruction));
  };
  return <div class="editor" ref={parent} onPointerUp={choose} />;
}
