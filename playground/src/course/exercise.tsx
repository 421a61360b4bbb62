import type { ComponentChildren, VNode } from "preact";
import { useEffect, useState } from "preact/hooks";
import { Results } from "../bench/results";
import { marksOf, useRun } from "../bench/run";
import { Editor } from "../editor/editor";
import { Code } from "../editor/highlight";
import { type Asked, useAnswer, useEngine } from "../engine/hooks";
import type { Exercise, ExerciseChoice } from "../engine/messages";
import { saveFile } from "../files";
import type { Navigation } from "../navigation";
import { type ExercisePage, PLAIN_SIDE, type Side } from "../page";
import { FileButton, TextField } from "../parts/fields";
import { Prose, Words } from "../parts/prose";
import { ShareButton } from "../parts/share";
import { Status } from "../parts/status";

// A half-typed answer should not be called wrong.
const CHECK_DELAY_MS = 350;

interface Props {
  choice: ExerciseChoice;
  answer?: string;
  setAnswer(answer: string): void;
  onPass?(): void;
}

interface WorkProps extends Pick<Props, "setAnswer"> {
  exercise: Exercise;
  answer: string;
  check: Asked<"check">;
  /** What follows the verdict. */
  children: ComponentChildren;
}

function VerdictNote({ check, listsGoals }: { check: Asked<"check">; listsGoals?: boolean }): VNode {
  const verdict = check.answer;
  const isFresh = check.state === "done";
  return (
    <>
      <output class={verdict && `judgement ${verdict.passed ? "passed" : "unmet"} ${isFresh ? "" : "stale"}`}>
        {verdict && (
          <>
            <b>{verdict.passed ? "Passed." : "Not yet."}</b> <Words text={verdict.reason} />
            {listsGoals &&
              verdict.goals.map(({ goal, value, is_met }) => (
                <span class="goal">
                  <span class={`cost ${is_met ? "good" : "poor"}`}>{is_met ? "met" : "not met"}</span> {goal}
                  {value && ` (yours: ${value})`}
                </span>
              ))}
          </>
        )}
      </output>
      <Status task={check} doing="Checking" />
    </>
  );
}

function Prediction({ exercise, answer, setAnswer, check, children }: WorkProps): VNode {
  return (
    <>
      <Code text={exercise.code.trim()} />
      <p class="quiet">{exercise.goals.join(" ")}</p>
      <TextField label="Your prediction" value={answer} set={setAnswer} />
      {answer.trim() && <VerdictNote check={check} />}
      {children}
    </>
  );
}

function Change({ exercise, answer, setAnswer, check, children }: WorkProps): VNode {
  const [side, setSide] = useState(PLAIN_SIDE);
  const set = (more: Partial<Side>): void => setSide((now) => ({ ...now, ...more }));
  const running = useRun(useEngine(), { code: answer, gpu: exercise.gpu, settings: exercise.settings }, side);
  const marked = marksOf(running);
  const verdict = check.state === "done" ? check.answer : undefined;
  const fault = verdict?.line ? { line: verdict.line, message: verdict.reason } : undefined;
  return (
    <div class="workbench">
      <div>
        <Editor
          label="Your answer"
          code={answer}
          edit={setAnswer}
          marked={marked && { ...marked, fault: marked.fault ?? fault }}
          choose={(kernel, instruction) => set({ kernel, instruction, sample: 0, tab: "lanes" })}
        />
        <VerdictNote check={check} listsGoals />
        {children}
      </div>
      <div>
        <Results {...{ side, set, running }} hidesFixes />
      </div>
    </div>
  );
}

export function ExerciseCard({ choice, answer: given, setAnswer, onPass }: Props): VNode {
  const engine = useEngine();
  const task = useAnswer(engine, "exercise", choice);
  const exercise = task.answer;
  const isChange = exercise?.kind === "change";
  const answer = given ?? (isChange ? exercise.code : "");
  const isAnswered = exercise && (isChange || answer.trim());
  const check = useAnswer(engine, "check", isAnswered ? { ...choice, answer } : undefined, CHECK_DELAY_MS);
  const hasPassed = check.state === "done" && check.answer?.passed;
  useEffect(() => {
    if (hasPassed) onPass?.();
  }, [hasPassed, onPass]);

  if (!exercise) return <Status task={task} doing="Reading the exercise" />;
  const Work = isChange ? Change : Prediction;
  return (
    <section class={`card exercise ${exercise.kind}`} aria-label={exercise.title}>
      <p class="eyebrow">
        Exercise on {exercise.gpu}
        {exercise.settings && ` with ${exercise.settings}`}: {isChange ? "change the kernel" : "predict a figure"}
      </p>
      <h2>{exercise.title}</h2>
      {exercise.task.map((text) => (
        <Prose text={text} />
      ))}
      <Work {...{ exercise, answer, setAnswer, check }}>
        {exercise.hints.map((text, index) => (
          <details>
            <summary>{exercise.hints.length > 1 ? `Hint ${index + 1}` : "A hint"}</summary>
            <Prose text={text} />
          </details>
        ))}
        <div class="row actions">
          <button type="button" onClick={() => saveFile(exercise.answer_file, answer)}>
            Save the answer, to hand in
          </button>
          {isChange && answer !== exercise.code && (
            <button type="button" onClick={() => setAnswer(exercise.code)}>
              Start again
            </button>
          )}
        </div>
      </Work>
    </section>
  );
}

/** A teacher's exercise, which the link holds whole. */
export function OwnExercise({
  page,
  change,
  open,
}: {
  page: ExercisePage;
  change: Navigation["change"];
  open(file: File): void;
}): VNode {
  return (
    <article class="lesson own">
      <header>
        <h1>An exercise</h1>
        <ShareButton label="Copy a link for a class" page={{ ...page, answer: undefined }} />
        <FileButton label="Open another" open={open} />
      </header>
      <ExerciseCard
        choice={{ name: page.name, source: page.source }}
        answer={page.answer}
        setAnswer={(answer) => change<ExercisePage>((now) => ({ ...now, answer }))}
      />
    </article>
  );
}
