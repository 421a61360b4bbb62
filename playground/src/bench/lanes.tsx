import type { VNode } from "preact";
import { useAnswer } from "../engine/hooks";
import { Choice } from "../parts/fields";
import { JourneyPicture, LanesPicture } from "../parts/request";
import { Status } from "../parts/status";
import type { ViewProps } from "./results";

/** One request of one instruction: where its lanes fall, and its way through the caches. */
export function LanesView({ side, set, running, shown, width }: ViewProps): VNode {
  const { program, kernel, kernelIndex, instructionIndex } = shown;
  const task = useAnswer(running.engine, "draw", {
    program,
    width,
    kernel: kernelIndex,
    instruction: instructionIndex,
    sample: side.sample,
  });
  const { request, copy, samples = 1 } = task.answer ?? {};
  const options = kernel.instructions.map(({ line, place, label, cost }, index) => {
    return [index, `${program.trace ? place : `Line ${line}`}: ${label} (${cost})`] as const;
  });
  return (
    <>
      {options.length > 1 && (
        <Choice
          label="Access, costliest first"
          options={options}
          value={instructionIndex}
          set={(instruction) => set({ instruction, sample: 0 })}
        />
      )}
      <Status task={task} doing="Drawing" />
      {request && (
        <>
          <p class="verdict">
            <b>{request.sentence}</b> {request.cost}
          </p>
          <LanesPicture request={request} />
          <h3>{request.journey_html ? "Its way through L1, L2 and DRAM" : "Its time"}</h3>
          <JourneyPicture request={request} />
          <p class="quiet">
            This is one request. {request.which}.{" "}
            {samples > 1 && (
              <button type="button" class="link" onClick={() => set({ sample: (side.sample + 1) % samples })}>
                Show another
              </button>
            )}
            <br />
            {request.totals}
          </p>
        </>
      )}
      {copy && (
        <>
          <p class="verdict">{copy.sentence}</p>
          {copy.box && <pre class="code">{copy.box}</pre>}
          <p class="quiet">{copy.totals}</p>
        </>
      )}
    </>
  );
}
