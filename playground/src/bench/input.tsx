import type { VNode } from "preact";
import { useState } from "preact/hooks";
import { Editor } from "../editor/editor";
import type { Side } from "../page";
import { Choice, Switch, TextField } from "../parts/fields";
import { FaultNote } from "../parts/status";
import { remedyFor } from "./remedy";
import { marksOf, type Running } from "./run";
import { Sliders } from "./sliders";

// The engine does not tell the form of a kernel that has an error.
const KERNEL = /\b(__global__|(__)?kernel)\s+\w/;
const TYPES = ["char", "half", "float", "double", "float2", "float3", "float4"].map((type) => [type, type] as const);

export interface SideProps {
  side: Side;
  set(change: Partial<Side>): void;
  running: Running;
}

function ExpressionOptions({ side, set }: Omit<SideProps, "running">): VNode {
  // On a phone, the picture should be in view while a slider moves.
  const [isOpen, setOpen] = useState(() => side.shared || matchMedia("(min-width: 1001px)").matches);
  return (
    <details class="options" open={isOpen} onToggle={({ currentTarget }) => setOpen(currentTarget.open)}>
      <summary>Options and help</summary>
      <div class="fields three">
        <Choice label="Elements" options={TYPES} value={side.type} set={(type) => set({ type })} />
        <TextField label="Block size" value={side.block} set={(block) => set({ block })} />
        <TextField label="Blocks" value={side.grid} set={(grid) => set({ grid })} />
      </div>
      <Switch label="The arrays are in shared memory" value={side.shared} set={(shared) => set({ shared })} />
      <p class="quiet">
        Every thread works out this expression once. <code>threadIdx.x</code> is its number in its block, and{" "}
        <code>i</code> its number among all. A name in capitals gets a slider. You can also paste a whole kernel.
      </p>
    </details>
  );
}

/** The editor, with its error and its sliders. */
export function Input({ title, side, set, running }: SideProps & { title: string }): VNode {
  const { form, task } = running;
  const remedy = task.fault && remedyFor(side.code, task.fault);
  const fault = remedy?.fault ?? task.fault;
  const marked = marksOf(running);
  const mend = (button: HTMLElement, code: string): void => {
    // The button goes with the error, and the keyboard would lose its place.
    button.closest("section")?.querySelector<HTMLElement>(".cm-content")?.focus();
    set({ code });
  };
  return (
    <>
      <Editor
        label={title}
        code={side.code}
        edit={(code) => set({ code })}
        marked={marked && { ...marked, fault }}
        choose={(kernel, instruction) => set({ kernel, instruction, sample: 0, tab: "lanes" })}
      />
      {fault?.line !== undefined && side.code.trim() && (
        <FaultNote fault={fault}>
          {remedy && (
            <button type="button" onClick={(event) => mend(event.currentTarget, remedy.code)}>
              {remedy.label}
            </button>
          )}
        </FaultNote>
      )}
      {form && <Sliders form={form} code={side.code} defines={side.defines} set={(defines) => set({ defines })} />}
      {form?.form === "expression" && !KERNEL.test(side.code) && <ExpressionOptions {...{ side, set }} />}
    </>
  );
}
