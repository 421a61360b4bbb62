// Dropped traces stay files on the user's computer. A program names one by its number here.
import type { Program } from "./messages";

export type Trace = Required<Pick<Program, "trace" | "trace_id">>;

const files: File[] = [];

export function keepTrace(file: File): void {
  files.push(file);
}

/** The latest of that name. There is none after a reload, or in another's browser. */
export function traceNamed(name: string): Trace | undefined {
  const index = files.map((file) => file.name).lastIndexOf(name);
  return index < 0 ? undefined : { trace: name, trace_id: index };
}

export function fileOf(program?: Program): File | undefined {
  return files[program?.trace_id ?? -1];
}
