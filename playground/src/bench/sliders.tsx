import type { VNode } from "preact";
import { useEffect, useMemo, useRef } from "preact/hooks";
import type { Constant, Form } from "../engine/messages";
import { NumberInput } from "../parts/fields";

const SMALL = 64;
const MOST_SLIDERS = 24;

type Defines = Record<string, number>;

// A small constant moves one by one, and a large one in factors of two.
function stopsOf(written: number, value: number): number[] {
  const range = (count: number): number[] => Array.from({ length: count }, (_, index) => index);
  const stops =
    Math.abs(written) <= SMALL
      ? [...range(SMALL + 1), 128, 256, 512, 1024]
      : range(13)
          .map((step) => written * 2 ** (step - 8))
          .filter(Number.isSafeInteger);
  return [...new Set([...stops, written, value])].sort((left, right) => left - right);
}

function Slider({ name, written, value, set }: Constant & { set(value: number): void }): VNode {
  const stops = stopsOf(written, value);
  return (
    <>
      <code>{name}</code>
      <input
        type="range"
        aria-label={name}
        aria-valuetext={String(value)}
        max={stops.length - 1}
        value={stops.indexOf(value)}
        onInput={({ currentTarget }) => set(stops[currentTarget.valueAsNumber] ?? value)}
      />
      <NumberInput label={`Value of ${name}`} {...{ value, set }} />
    </>
  );
}

export function Sliders({
  form,
  code,
  defines,
  set,
}: {
  form: Form;
  code: string;
  defines: Defines;
  set(defines: Defines): void;
}): VNode | null {
  // While the code has an error, the form is that of older code, which may have been another kernel altogether.
  const words = useMemo(() => new Set(code.match(/\w+/g)), [code]);
  const constants = form.constants.filter(({ name }) => name.split("::").every((word) => words.has(word)));
  const isMoved = ({ name }: Constant): boolean => Object.hasOwn(defines, name);

  // A value that is typed or pasted into the text takes over from its slider.
  const before = useRef(form.constants);
  useEffect(() => {
    const retyped = form.constants
      .filter(isMoved)
      .filter(
        ({ name, written }) =>
          form.form === "pattern" && !before.current.some((old) => old.name === name && old.written === written),
      );
    before.current = form.constants;
    if (retyped.length > 0)
      set(Object.fromEntries(Object.entries(defines).filter(([name]) => !retyped.some((one) => one.name === name))));
  });

  if (constants.length === 0) return null;
  return (
    <div class="sliders">
      {constants.slice(0, MOST_SLIDERS).map((constant) => (
        <Slider
          key={constant.name}
          {...constant}
          value={(isMoved(constant) ? defines[constant.name] : undefined) ?? constant.value}
          set={(value) => set({ ...defines, [constant.name]: value })}
        />
      ))}
      {constants.length > MOST_SLIDERS && <p class="quiet">The other constants can be changed in the text.</p>}
      {form.form === "pattern" && constants.some(isMoved) && (
        <p class="quiet">
          The sliders override the values in the text.{" "}
          <button type="button" class="link" onClick={() => set({})}>
            Reset them
          </button>
        </p>
      )}
    </div>
  );
}
