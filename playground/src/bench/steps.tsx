import type { VNode } from "preact";
import { useEffect, useState } from "preact/hooks";
import { useAnswer } from "../engine/hooks";
import { NumberInput } from "../parts/fields";
import { Markup } from "../parts/markup";
import { JourneyPicture, LanesPicture } from "../parts/request";
import { Status } from "../parts/status";
import type { ViewProps } from "./results";

const PLAY_INTERVAL_MS = 900;

function Transport({ now, steps, go }: { now: number; steps: number; go(step: number): void }): VNode {
  const [isPlaying, setPlaying] = useState(false);
  const isLast = now + 1 >= steps;
  useEffect(() => {
    if (isLast) setPlaying(false);
    const timer = isPlaying && !isLast ? setTimeout(() => go(now + 1), PLAY_INTERVAL_MS) : undefined;
    return () => clearTimeout(timer);
  });
  const play = (): void => {
    if (isLast) go(0);
    setPlaying(!isPlaying);
  };
  // A button that is truly disabled would lose the keyboard's focus.
  return (
    <div class="transport">
      <button type="button" aria-disabled={now === 0} onClick={() => go(Math.max(0, now - 1))}>
        Back
      </button>
      <button type="button" class="primary" aria-disabled={isLast} onClick={() => go(Math.min(steps - 1, now + 1))}>
        Next
      </button>
      <button type="button" onClick={play} disabled={steps < 2}>
        {isPlaying ? "Pause" : "Play"}
      </button>
      <input
        type="range"
        aria-label="Request"
        min={1}
        max={steps}
        value={now + 1}
        onInput={({ currentTarget }) => go(currentTarget.valueAsNumber - 1)}
      />
    </div>
  );
}

/** One warp's requests in order, and what each does to L1. */
export function StepsView({ side, set, running, shown, width }: ViewProps): VNode {
  const { program, kernel, kernelIndex } = shown;
  const block = Math.min(side.stepBlock, kernel.blocks - 1);
  const warp = Math.min(side.stepWarp, kernel.warps - 1);
  const fields = { program, kernel: kernelIndex, width, block, warp, step: side.step };
  const task = useAnswer(running.engine, "step", fields);
  const { step, steps = 0, is_cut } = task.answer ?? {};
  const { setStepLine } = running;
  useEffect(() => {
    setStepLine(step?.line);
    return () => setStepLine(undefined);
  }, [step?.line, setStepLine]);

  return (
    <>
      <div class="row">
        <span class="pair">
          Follow warp
          <NumberInput
            label="Warp"
            least={0}
            most={kernel.warps - 1}
            value={warp}
            set={(stepWarp) => set({ stepWarp })}
          />
          of block
          <NumberInput
            label="Block"
            least={0}
            most={kernel.blocks - 1}
            value={block}
            set={(stepBlock) => set({ stepBlock })}
          />
        </span>
      </div>
      <Status task={task} doing="Following the warp" />
      {task.answer && !step && <p>This warp makes no request. Choose another.</p>}
      {step && (
        <>
          <Transport now={Math.min(side.step, steps - 1)} steps={steps} go={(number) => set({ step: number })} />
          <output class="verdict step">
            <b>
              Request {step.number + 1} of {is_cut ? `the first ${steps}` : steps}: <code>{step.label}</code>
            </b>
            <br />
            {step.sentence}
          </output>
          <h3>This warp's lines in L1</h3>
          {step.cache_html && <Markup html={step.cache_html} />}
          <p class="quiet">{step.contents}</p>
          {step.request && (
            <>
              <h3>The request</h3>
              <LanesPicture request={step.request} />
              <JourneyPicture request={step.request} />
            </>
          )}
        </>
      )}
    </>
  );
}
