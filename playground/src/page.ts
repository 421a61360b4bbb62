// All that a link says.

export const TABS = ["lanes", "steps", "traffic", "fixes"] as const;
export const COMPARISONS = ["none", "versions", "gpus"] as const;

/** One editor, its GPU, and what is shown of its run. */
export interface Side {
  code: string;
  /** The name of a dropped file, which stands in for the code. */
  trace: string;
  gpu: string;
  settings: string;
  defines: Record<string, number>;
  type: string;
  block: string;
  grid: string;
  shared: boolean;
  tab: (typeof TABS)[number];
  kernel: number;
  instruction: number;
  sample: number;
  stepBlock: number;
  stepWarp: number;
  step: number;
  tiny: boolean;
}

export const PLAIN_SIDE: Side = {
  code: "",
  trace: "",
  gpu: "h100",
  settings: "",
  defines: {},
  type: "float",
  block: "256",
  grid: "1",
  shared: false,
  tab: "lanes",
  kernel: 0,
  instruction: 0,
  sample: 0,
  stepBlock: 0,
  stepWarp: 0,
  step: 0,
  tiny: false,
};

export interface PlayPage {
  view: "play";
  compare: (typeof COMPARISONS)[number];
  a: Side;
  b: Side;
}

export interface LessonPage {
  view: "lesson";
  name: string;
  gpu: string;
  answers: Record<string, string>;
}

/** A teacher's own exercise. */
export interface ExercisePage {
  view: "exercise";
  name: string;
  source: string;
  answer?: string;
}

export type Page = PlayPage | LessonPage | ExercisePage | { view: "lessons" };

export function playPage(side: Partial<Side>): PlayPage {
  return { view: "play", compare: "none", a: { ...PLAIN_SIDE, ...side }, b: PLAIN_SIDE };
}

export function lessonPage(name: string, gpu = ""): LessonPage {
  return { view: "lesson", name, gpu, answers: {} };
}
