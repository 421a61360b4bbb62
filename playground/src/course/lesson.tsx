import type { VNode } from "preact";
import { useRef } from "preact/hooks";
import { addressOf } from "../address";
import { Code } from "../editor/highlight";
import { useAnswer, useEngine } from "../engine/hooks";
import type { Catalogue, LessonPart } from "../engine/messages";
import type { Navigation } from "../navigation";
import { type LessonPage, lessonPage, PLAIN_SIDE, playPage } from "../page";
import { GpuChoice } from "../parts/fields";
import { Prose, Words } from "../parts/prose";
import { JourneyPicture, LanesPicture } from "../parts/request";
import { Status } from "../parts/status";
import { Table } from "../parts/table";
import { useWidth } from "../parts/width";
import { ExerciseCard } from "./exercise";
import { markPassed, saveAnswer, savedAnswer } from "./progress";

function Part({ part, number }: { part: LessonPart; number: number }): VNode {
  switch (part.kind) {
    case "heading":
      return <h2>{part.text}</h2>;
    case "prose":
      return <Prose text={part.text} />;
    case "code":
      return <Code text={part.text.trimEnd()} />;
    case "table":
      return <Table label={`Table ${number}`} rows={part.rows} />;
    default:
      return (
        <figure>
          <figcaption>
            <Words text={part.text} />
          </figcaption>
          {part.kind === "lanes" ? <LanesPicture request={part.request} /> : <JourneyPicture request={part.request} />}
        </figure>
      );
  }
}

function Reading({ name, gpu }: { name: string; gpu: string }): VNode {
  const [element, width] = useWidth<HTMLDivElement>();
  const task = useAnswer(useEngine(), "lesson", width > 0 ? { name, gpu, width } : undefined);
  const key = task.state === "done" ? task.answer : undefined;
  // While the lesson runs again, its later parts keep their room, so that the page does not jump.
  const whole = useRef<LessonPart[]>([]);
  if (key) whole.current = task.news;
  const parts = [...task.news, ...whole.current.slice(task.news.length)];
  const tablesUpTo = (index: number): number => parts.slice(0, index + 1).filter(({ kind }) => kind === "table").length;
  return (
    <div ref={element} class="reading" aria-busy={task.state === "busy"}>
      {parts.map((part, index) => (
        <div class={index < task.news.length ? undefined : "stale"}>
          <Part part={part} number={tablesUpTo(index)} />
        </div>
      ))}
      <Status task={task} doing="Simulating" />
      {key && (
        <>
          <h2>In the tables</h2>
          <dl class="key">
            {key.columns.map(([title, meaning]) => (
              <>
                <dt>{title}</dt>
                <dd>{meaning}</dd>
              </>
            ))}
          </dl>
          {key.notes.map((note) => (
            <p class="quiet">{note}</p>
          ))}
          <p>
            <a class="button" href={addressOf(playPage({ code: key.pattern, gpu: gpu || PLAIN_SIDE.gpu }))}>
              Try these kernels in the playground
            </a>
          </p>
        </>
      )}
    </div>
  );
}

export function Lesson({
  catalogue,
  page,
  change,
}: {
  catalogue: Catalogue;
  page: LessonPage;
  change: Navigation["change"];
}): VNode {
  const { lessons } = catalogue;
  const index = lessons.findIndex(({ name }) => name === page.name);
  const [previous, lesson, next] = [lessons[index - 1], lessons[index], lessons[index + 1]];
  if (!lesson) {
    return (
      <p class="fault" role="alert">
        No lesson is named '{page.name}'. <a href="#lessons">Choose one from the list.</a>
      </p>
    );
  }
  const answer = (exercise: string, text: string): void => {
    saveAnswer(exercise, text);
    change<LessonPage>((now) => ({ ...now, answers: { ...now.answers, [exercise]: text } }));
  };
  return (
    <article class="lesson">
      <header>
        <p class="eyebrow">
          <a href="#lessons">Lessons</a> / {index + 1} of {lessons.length}
        </p>
        <h1>{lesson.question}</h1>
        <GpuChoice
          catalogue={catalogue}
          own="The lesson's own"
          value={page.gpu}
          set={(gpu) => change<LessonPage>((now) => ({ ...now, gpu }))}
        />
      </header>
      <Reading name={lesson.name} gpu={page.gpu} />
      {lesson.exercises.map((name) => (
        <ExerciseCard
          key={name}
          choice={{ name }}
          answer={page.answers[name] ?? savedAnswer(name)}
          setAnswer={(text) => answer(name, text)}
          onPass={() => markPassed(name)}
        />
      ))}
      <nav class="onwards" aria-label="Lessons">
        {previous && (
          <a class="card" href={addressOf(lessonPage(previous.name, page.gpu))}>
            <small>Previous lesson</small>
            {previous.question}
          </a>
        )}
        {next && (
          <a class="card" href={addressOf(lessonPage(next.name, page.gpu))}>
            <small>Next lesson</small>
            {next.question}
          </a>
        )}
      </nav>
    </article>
  );
}
