import type { VNode } from "preact";
import { useAnswer } from "../engine/hooks";
import { Markup } from "../parts/markup";
import { Status } from "../parts/status";
import { Table } from "../parts/table";
import type { ViewProps } from "./results";

/** The whole kernel: its limit, the bytes at each level, and the cost of each access. */
export function TrafficView({ running, shown: { program, run, kernel, kernelIndex }, width }: ViewProps): VNode {
  const task = useAnswer(running.engine, "traffic", { program, kernel: kernelIndex, width });
  const accesses = kernel.instructions.map(({ label, place, line, cost }) => [
    `${program.trace ? place : `Line ${line}`}: ${label}`,
    cost,
  ]);
  return (
    <>
      <p class="verdict">{kernel.summary}</p>
      {kernel.findings.map((finding) => (
        <p>{finding}</p>
      ))}
      <h3>Where the bytes go</h3>
      <Status task={task} doing="Drawing" />
      {task.answer && <Markup html={task.answer.picture_html} />}
      <h3>Each access</h3>
      <Table label="Each access" rows={[["Costliest first", "A mean request"], ...accesses]} />
      {run.overview_html && !program.trace && (
        <>
          <h3>The whole program</h3>
          <Markup html={run.overview_html} />
        </>
      )}
    </>
  );
}
