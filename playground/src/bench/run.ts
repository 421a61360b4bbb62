import { useState } from "preact/hooks";
import type { Cost } from "../editor/marks";
import type { Engine } from "../engine/engine";
import { type Asked, useAnswer } from "../engine/hooks";
import type { Fault, Form, Kernel, Program, Run } from "../engine/messages";
import type { Side } from "../page";

/** A program's run, and what is chosen of it. While a newer run is busy or has failed, this is the last good one. */
export interface Running {
  engine: Engine;
  task: Asked<"run">;
  form?: Form;
  shown?: { program: Program; run: Run; kernel: Kernel; kernelIndex: number; instructionIndex: number };
  /** The line of the step that is shown, which the editor marks. */
  stepLine?: number;
  setStepLine(line?: number): void;
}

export function useRun(engine: Engine, program: Program | undefined, side: Side): Running {
  const task = useAnswer(engine, "run", program && { program });
  const [stepLine, setStepLine] = useState<number>();
  const running = { engine, task, form: task.news.at(-1), stepLine, setStepLine };
  const { answer: run, answered } = task;
  const kernelIndex = Math.min(side.kernel, (run?.kernels.length ?? 0) - 1);
  const kernel = run?.kernels[kernelIndex];
  if (!program || !run || !answered || !kernel) return running;
  const instructionIndex = Math.min(side.instruction, kernel.instructions.length - 1);
  return { ...running, shown: { program: answered.program, run, kernel, kernelIndex, instructionIndex } };
}

function costsOf(kernel: Kernel, kernelIndex: number): Cost[] {
  return kernel.instructions.flatMap(({ is_marked, line, array, cost, label, access, grade }, instruction) =>
    is_marked
      ? { line, text: `${array}: ${cost}`, tip: `${label}: ${access}`, grade, kernel: kernelIndex, instruction }
      : [],
  );
}

/** What the editor shows of a run. Undefined while that run is not of its text. */
export function marksOf({
  task,
  shown,
  stepLine,
}: Running): { costs: Cost[]; line?: number; fault?: Fault } | undefined {
  if (task.state === "busy") return undefined;
  if (task.state !== "done" || !shown) return { costs: [], fault: task.fault };
  const own = costsOf(shown.kernel, shown.kernelIndex);
  const others = shown.run.kernels.flatMap(costsOf).filter(({ line }) => !own.some((cost) => cost.line === line));
  return { costs: [...own, ...others], line: stepLine ?? shown.kernel.instructions[shown.instructionIndex]?.line };
}
