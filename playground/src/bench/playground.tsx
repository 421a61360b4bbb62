import type { VNode } from "preact";
import { useRef } from "preact/hooks";
import { addressOf } from "../address";
import { useEngine } from "../engine/hooks";
import type { Catalogue, Program } from "../engine/messages";
import { type Trace, traceNamed } from "../engine/traces";
import type { Navigation } from "../navigation";
import { lessonPage, type PlayPage, type Side } from "../page";
import { Choice, FileButton, GpuChoice, Switch, TextField } from "../parts/fields";
import { Markup } from "../parts/markup";
import { EXAMPLES, FIRST_PAGE } from "./examples";
import { Input, type SideProps } from "./input";
import { Results } from "./results";
import { type Running, useRun } from "./run";

// Times closer than this are within the model's error.
const SAME_TIME = 1.03;

interface Props extends Pick<Navigation, "visit" | "change" | "go"> {
  catalogue: Catalogue;
  page: PlayPage;
  open(file: File): void;
}

function programOf(
  { code, defines, type, block, grid, shared }: Side,
  { gpu, settings, tiny }: Side,
  trace?: Trace,
): Program {
  return { code, defines, type, block, grid, shared, gpu, settings, tiny, ...trace };
}

function comparedWith(page: PlayPage, compare: PlayPage["compare"], versionB = page.a): PlayPage {
  if (compare === "versions") return { ...page, compare, b: versionB };
  return { ...page, compare, b: { ...page.a, gpu: page.a.gpu === "t4" ? "h100" : "t4" } };
}

function Comparison({ a, b }: { a: Running; b: Running }): VNode {
  const [first, second] = [a, b].map(({ task, shown }) => (task.state === "done" ? shown?.kernel : undefined));
  if (!first || !second) return <output class="comparison quiet">A and B are compared once both have run.</output>;
  const ratio = Math.max(first.seconds / second.seconds, second.seconds / first.seconds);
  const winner = first.seconds < second.seconds ? "A" : "B";
  return (
    <output class="comparison">
      A takes {first.figures[0]?.value} and B takes {second.figures[0]?.value}:{" "}
      <b>{ratio < SAME_TIME ? "about the same" : `${winner} is ${ratio.toFixed(ratio < 10 ? 2 : 0)} times as fast`}</b>.
    </output>
  );
}

function ResultsCard({
  catalogue,
  name,
  isTrace,
  ...props
}: SideProps & { catalogue: Catalogue; name: string; isTrace: boolean }): VNode {
  const { side, set } = props;
  return (
    <section class={`card results side-${name || "A"}`} aria-label={`Results ${name}`.trim()}>
      <div class="fields">
        {name && <h2 class="letter">{name}</h2>}
        <GpuChoice
          catalogue={catalogue}
          own={isTrace ? "As captured" : undefined}
          value={side.gpu}
          set={(gpu) => set({ gpu })}
        />
        <TextField
          label="Changes to it"
          placeholder="l2.size=25MiB"
          value={side.settings}
          set={(settings) => set({ settings })}
        />
      </div>
      <Switch label="Shrink L1 to 8 lines, to see lines leave it" value={side.tiny} set={(tiny) => set({ tiny })} />
      <Results {...props} />
    </section>
  );
}

function Bench({ catalogue, page, change }: Omit<Props, "visit" | "go" | "open">): VNode {
  const { a, b, compare } = page;
  const trace = traceNamed(a.trace);
  const second = compare === "gpus" ? programOf(a, b, trace) : programOf(b, b);
  const propsOf = (key: "a" | "b", running: Running): SideProps => ({
    side: page[key],
    set: (more) => change<PlayPage>((now) => ({ ...now, [key]: { ...now[key], ...more } })),
    running,
  });
  const left = propsOf("a", useRun(useEngine(), programOf(a, a, trace), a));
  const right = propsOf("b", useRun(useEngine(), compare === "none" ? undefined : second, b));
  const isPair = compare !== "none";
  const title = compare === "versions" ? "Version A" : "Code";
  return (
    <div class={`bench compare-${compare}`}>
      <section class="card input side-A" aria-label={trace ? "Trace" : `${title} and its options`}>
        <h2>{trace ? trace.trace : title}</h2>
        {trace ? (
          <>
            <p class="quiet">
              This trace is read on your computer, and is sent nowhere. A link cannot hold it, so share the file itself.
              Each launch starts with empty caches.
            </p>
            {!isPair && <Markup html={left.running.shown?.run.overview_html ?? ""} />}
          </>
        ) : (
          <Input title={title} {...left} />
        )}
      </section>
      {compare === "versions" && (
        <section class="card input side-B" aria-label="Version B and its options">
          <h2>Version B</h2>
          <Input title="Version B" {...right} />
        </section>
      )}
      {isPair && <Comparison a={left.running} b={right.running} />}
      <ResultsCard catalogue={catalogue} name={isPair ? "A" : ""} isTrace={!!trace} {...left} />
      {isPair && <ResultsCard catalogue={catalogue} name="B" isTrace={!!trace} {...right} />}
    </div>
  );
}

export function Playground({ visit, go, open, ...props }: Props): VNode {
  const { catalogue, page, change } = props;
  const { trace } = page.a;
  // A look at one version alone, or at two GPUs, must not lose what was written in the other.
  const edited = useRef<{ visit: number; b: Side }>(undefined);
  if (page.compare === "versions") edited.current = page.b.code === page.a.code ? undefined : { visit, b: page.b };
  const versionB = edited.current?.visit === visit ? edited.current.b : undefined;
  const example = EXAMPLES.findIndex(([, known]) => known.a.code === page.a.code && known.compare === page.compare);
  const [firstLesson] = catalogue.lessons;
  return (
    <>
      <div class="toolbar">
        <div class="welcome">
          <h1>What does this access cost?</h1>
          {page.a.code === FIRST_PAGE.a.code && firstLesson && (
            <p>
              Move a slider or edit the code, and watch the bytes. New to GPUs?{" "}
              <a href={addressOf(lessonPage(firstLesson.name))}>Start with lesson 1</a>
            </p>
          )}
        </div>
        <Choice
          label="Example"
          options={[
            ...(example < 0 ? [[-1, "Your own"] as const] : []),
            ...EXAMPLES.map(([title], index) => [index, title] as const),
          ]}
          value={example}
          set={(index) => go(EXAMPLES[index]?.[1] ?? page)}
        />
        <Choice<PlayPage["compare"]>
          label="Side by side"
          options={[["none", "Off"], ...(trace ? [] : [["versions", "Two versions"] as const]), ["gpus", "Two GPUs"]]}
          value={page.compare}
          set={(compare) => change<PlayPage>((now) => comparedWith(now, compare, versionB))}
        />
        <FileButton label="Open a file" open={open} />
      </div>
      {trace && !traceNamed(trace) ? (
        <p class="card" role="status">
          This link shows the trace <b>{trace}</b>, which a link cannot hold. Drop that file here, or choose "Open a
          file".
        </p>
      ) : (
        <Bench key={visit} {...props} />
      )}
    </>
  );
}
