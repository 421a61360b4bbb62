// What the page asks, and what sim/playground answers. A field that ends in "_html" is markup whose text the engine has
// escaped. Every other field is text.

export interface Program {
  code: string;
  /** A preset. If it is empty, a trace runs on the GPU that it was captured on. */
  gpu: string;
  settings: string;
  /** Shrinks L1 to 8 lines. */
  tiny?: boolean;
  defines?: Record<string, number>;
  /** These four describe an index expression. */
  type?: string;
  block?: string;
  grid?: string;
  shared?: boolean;
  /** The name of a dropped file, and a number that tells it from others of that name. */
  trace?: string;
  trace_id?: number;
}

export interface Constant {
  name: string;
  written: number;
  value: number;
}

export interface Form {
  form: "expression" | "pattern" | "trace";
  constants: Constant[];
}

export interface Instruction {
  label: string;
  place: string;
  line: number;
  array: string;
  access: string;
  cost: string;
  grade: "good" | "fair" | "poor" | "plain";
  is_marked: boolean;
}

export interface Kernel {
  name: string;
  seconds: number;
  blocks: number;
  warps: number;
  figures: { name: string; value: string; meaning: string }[];
  summary: string;
  findings: string[];
  notes: string[];
  instructions: Instruction[];
}

export interface Run {
  gpu: string;
  kernels: Kernel[];
  notes: string[];
  overview_html: string;
}

export interface Request {
  which: string;
  sentence: string;
  cost: string;
  totals: string;
  lanes: string[];
  lanes_html: string;
  journey: string;
  journey_html: string;
}

export interface Drawing {
  samples?: number;
  request?: Request;
  copy?: { sentence: string; totals: string; box: string };
}

export interface Walk {
  steps: number;
  is_cut: boolean;
  step?: {
    number: number;
    label: string;
    line: number;
    sentence: string;
    contents: string;
    cache_html: string;
    request?: Request;
  };
}

export interface Advice {
  fixes: { title: string; evidence: string; how: string; sketch: string; needs: string; rows: string[][] }[];
  why_none: string;
  rejected: string[][];
  notes: string[];
}

export interface Catalogue {
  version: string;
  gpus: { name: string; title: string }[];
  lessons: { name: string; question: string; exercises: string[] }[];
  style: string;
}

export type LessonPart =
  | { kind: "heading" | "prose" | "code"; text: string }
  | { kind: "table"; rows: string[][] }
  | { kind: "lanes" | "journey"; text: string; request: Request };

/** A built-in exercise by its name, or a teacher's with the name of its file. */
export interface ExerciseChoice {
  name: string;
  source?: string;
}

export interface Exercise {
  kind: "predict" | "change";
  answer_file: string;
  title: string;
  task: string[];
  hints: string[];
  goals: string[];
  code: string;
  gpu: string;
  settings: string;
}

export interface Verdict {
  passed: boolean;
  reason: string;
  line: number;
  goals: { goal: string; value: string; is_met: boolean }[];
}

interface OfKernel {
  program: Program;
  kernel: number;
  width: number;
}

export interface Topics {
  catalogue: { fields: object; answer: Catalogue; news: never };
  run: { fields: { program: Program }; answer: Run; news: Form };
  draw: { fields: OfKernel & { instruction: number; sample: number }; answer: Drawing; news: never };
  traffic: { fields: OfKernel; answer: { picture_html: string }; news: never };
  step: { fields: OfKernel & { block: number; warp: number; step: number }; answer: Walk; news: never };
  fixes: { fields: { program: Program }; answer: { kernels: Advice[]; json: string }; news: never };
  lesson: {
    fields: { name: string; gpu: string; width: number };
    answer: { columns: [string, string][]; notes: string[]; pattern: string };
    news: LessonPart;
  };
  is_exercise: { fields: { text: string }; answer: boolean; news: never };
  exercise: { fields: ExerciseChoice; answer: Exercise; news: never };
  check: { fields: ExerciseChoice & { answer: string }; answer: Verdict; news: never };
}

export interface Fault {
  message: string;
  line?: number;
  column?: number;
}

export interface Progress {
  kernel: string;
  done: number;
  of: number;
}

export interface Question {
  ask: keyof Topics;
  program?: Program;
}

export interface ToWorker {
  compiled: WebAssembly.Module;
  question: Question;
  trace?: File;
}

/** After `is_broken`, the worker can answer no more. */
export type FromWorker =
  { progress: Progress } | { news: unknown } | { answer: unknown } | { error: Fault; is_broken?: boolean };
