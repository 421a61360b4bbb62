import type { VNode } from "preact";
import { useState } from "preact/hooks";
import { Editor } from "../editor/editor";
import type { Side } from "../page";
import { Choice, Switch, TextField } from "../parts/fields";
import { FaultNote } from "../parts/status";
import { marksOf, type Running } from "./run";
import { Sliders } from "./sliders";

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
  return (
    <>
      <Editor
        label={title}
        code={side.code}
        edit={(code) => set({ code })}
        marked={marksOf(running)}
        choose={(kernel, instruction) => set({ kernel, instruction, sample: 0, tab: "lanes" })}
      />
      {task.fault?.line !== undefined && side.code.trim() && <FaultNote fault={task.fault} />}
      {form && <Sliders form={form} defines={side.defines} set={(defines) => set({ defines })} />}
      {form?.form === "expression" && <ExpressionOptions {...{ side, set }} />}
    </>
  );
}
