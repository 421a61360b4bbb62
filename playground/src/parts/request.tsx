import type { VNode } from "preact";
import { useId, useLayoutEffect, useRef, useState } from "preact/hooks";
import type { Request } from "../engine/messages";
import { Markup } from "./markup";

/** A request's lanes in a row, above where they fall. Pointing at either end shows the other. */
export function LanesPicture({ request }: { request: Request }): VNode {
  const [lane, setLane] = useState<number>();
  const picture = useRef<HTMLDivElement>(null);
  const group = useId();

  useLayoutEffect(() => {
    for (const spot of picture.current?.querySelectorAll(".spot") ?? [])
      spot.classList.toggle("pointed", spot.matches(`[data-lanes~="${lane}"]`));
  });
  const pointAt = ({ target }: PointerEvent): void => {
    const lanes = (target as SVGElement).dataset.lanes;
    if (lanes) setLane(Number.parseInt(lanes, 10));
  };

  return (
    <div class="lanes">
      <fieldset>
        <legend>The warp's {request.lanes.length} lanes</legend>
        {request.lanes.map((sentence, number) => (
          <label class={sentence ? undefined : "idle"} onPointerEnter={() => setLane(number)}>
            <input
              type="radio"
              name={group}
              aria-label={`Lane ${number}`}
              checked={number === lane}
              onChange={() => setLane(number)}
              onFocus={() => setLane(number)}
            />
            <span>{number}</span>
          </label>
        ))}
      </fieldset>
      <output class={lane === undefined ? "quiet" : undefined}>
        {lane === undefined
          ? "Point at a lane, or at the picture, to see which bytes are whose."
          : request.lanes[lane] || `Lane ${lane} takes no part in this request.`}
      </output>
      <div ref={picture} onPointerOver={pointAt}>
        <Markup html={request.lanes_html} />
      </div>
    </div>
  );
}

export function JourneyPicture({ request }: { request: Request }): VNode {
  return (
    <>
      <p>{request.journey}</p>
      <Markup html={request.journey_html} />
    </>
  );
}
