// Dropped traces stay files on the user's computer. A program names one by its number here.
import type { Program } from "./messages";

export type Trace = Required<Pick<Program, "trace" | "trace_id">>;

const files: File[] = [];

export function keepTrace(file: File): Trace {
  return { trace: file.name, trace_id: files.push(file) - 1 };
}

export function fileOf(program?: Program): File | undefined {
  return files[program?.trace_id ?? -1];
}
