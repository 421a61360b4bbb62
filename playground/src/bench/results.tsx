import type { VNode } from "preact";
import { useId } from "preact/hooks";
import { useAnswer, useEngine } from "../engine/hooks";
import { type Side, TABS } from "../page";
import { Choice } from "../parts/fields";
import { Prose } from "../parts/prose";
import { Status, useIsSlow } from "../parts/status";
import { useWidth } from "../parts/width";
import { FixesView, savingOf } from "./fixes";
import type { SideProps } from "./input";
import { LanesView } from "./lanes";
import type { Running } from "./run";
import { StepsView } from "./steps";
import { TrafficView } from "./traffic";

// Each fix is another simulation, so they wait for a pause in the typing.
const FIXES_DELAY_MS = 300;
const TITLES = { lanes: "Lanes", steps: "Steps", traffic: "Traffic", fixes: "Fixes" };

export interface ViewProps extends SideProps {
  shown: NonNullable<Running["shown"]>;
  width: number;
}

interface TabsProps {
  tabs: readonly Side["tab"][];
  tab: Side["tab"];
  panel: string;
  fixes?: number;
  choose(tab: Side["tab"]): void;
}

function Tabs({ tabs, tab, panel, fixes, choose }: TabsProps): VNode {
  const move = (event: KeyboardEvent): void => {
    const step = { ArrowLeft: tabs.length - 1, ArrowRight: 1 }[event.key];
    if (!step) return;
    const next = (tabs.indexOf(tab) + step) % tabs.length;
    choose(tabs[next] ?? tab);
    (event.currentTarget as HTMLElement).querySelectorAll("button")[next]?.focus();
  };
  return (
    <div class="tabs" role="tablist" aria-label="Views" onKeyDown={move}>
      {tabs.map((one) => (
        <button
          type="button"
          role="tab"
          aria-controls={panel}
          aria-selected={one === tab}
          tabIndex={one === tab ? 0 : -1}
          onClick={() => choose(one)}
        >
          {TITLES[one]}
          {one === "fixes" && !!fixes && <span class="count">{fixes}</span>}
        </button>
      ))}
    </div>
  );
}

function Views({ hidesFixes, ...props }: Omit<ViewProps, "width"> & { hidesFixes?: boolean }): VNode {
  const { side, set, running, shown } = props;
  const [element, width] = useWidth<HTMLDivElement>();
  const panel = useId();
  const isWanted = !hidesFixes && running.task.state === "done";
  const fixes = useAnswer(useEngine(), "fixes", isWanted ? { program: shown.program } : undefined, FIXES_DELAY_MS);
  const advice = fixes.state === "done" ? fixes.answer?.kernels[shown.kernelIndex] : undefined;
  const best = advice?.fixes[0];
  const tabs = TABS.filter((tab) => tab !== "fixes" || !hidesFixes);
  return (
    <>
      <Tabs {...{ tabs, panel }} tab={side.tab} fixes={advice?.fixes.length} choose={(tab) => set({ tab })} />
      <div role="tabpanel" id={panel} aria-label={TITLES[side.tab]} ref={element}>
        {width > 0 && side.tab === "lanes" && <LanesView {...props} width={width} />}
        {width > 0 && side.tab === "steps" && <StepsView {...props} width={width} />}
        {width > 0 && side.tab === "traffic" && <TrafficView {...props} width={width} />}
        {side.tab === "fixes" && isWanted && <FixesView task={fixes} advice={advice} />}
        {side.tab === "lanes" && best && (
          <button type="button" class="teaser" onClick={() => set({ tab: "fixes" })}>
            <b>Best fix:</b> {best.title} <span class="cost good">{savingOf(best)}</span>
          </button>
        )}
      </div>
    </>
  );
}

/** A run's figures and pictures. */
export function Results(props: SideProps & { hidesFixes?: boolean }): VNode {
  const { set, running } = props;
  const { task, shown } = running;
  const isSlow = useIsSlow(task.state === "busy");
  const isStale = isSlow || task.state === "failed" || task.state === "stopped";
  return (
    <>
      <Status task={task} doing="Simulating" hidesFault={task.fault?.line !== undefined} />
      {!shown && task.fault?.line !== undefined && <p class="quiet">The pictures appear here once the code runs.</p>}
      {shown && (
        <div class={isStale ? "outcome stale" : "outcome"} inert={isStale} aria-busy={task.state === "busy"}>
          {shown.run.kernels.length > 1 && (
            <Choice
              label="Kernel"
              options={shown.run.kernels.map(({ name, figures }, index) => [index, `${name} (${figures[0]?.value})`])}
              value={shown.kernelIndex}
              set={(kernel) => set({ kernel, instruction: 0, sample: 0, step: 0 })}
            />
          )}
          <dl class="tiles">
            {shown.kernel.figures.map(({ name, value, meaning }) => (
              <div title={meaning}>
                <dt>{name}</dt>
                <dd>{value}</dd>
              </div>
            ))}
          </dl>
          <Views {...props} shown={shown} />
          <div class="notes">
            {[...shown.kernel.notes, ...shown.run.notes].map((note) => (
              <Prose text={note} />
            ))}
          </div>
        </div>
      )}
    </>
  );
}
