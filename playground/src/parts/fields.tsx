import type { VNode } from "preact";
import type { Catalogue } from "../engine/messages";

interface Field<Value> {
  label: string;
  value: Value;
  set(value: Value): void;
}

export function Choice<Value extends string | number>({
  label,
  value,
  set,
  options,
}: Field<Value> & { options: (readonly [Value, string])[] }): VNode {
  // A link may name what is not on the list, and the field must not then show something else.
  const all = options.some(([known]) => known === value) ? options : [...options, [value, String(value)] as const];
  return (
    <label class="field">
      <span>{label}</span>
      <select value={value} onChange={({ currentTarget }) => set(all[currentTarget.selectedIndex]?.[0] ?? value)}>
        {all.map(([option, text]) => (
          <option value={option}>{text}</option>
        ))}
      </select>
    </label>
  );
}

/** `own` is the choice that leaves the GPU to the lesson or the trace. */
export function GpuChoice({
  catalogue,
  own,
  ...field
}: Omit<Field<string>, "label"> & { catalogue: Catalogue; own?: string }): VNode {
  const gpus = catalogue.gpus.map(({ name, title }) => [name, `${name}: ${title}`] as const);
  return <Choice label="GPU" options={own ? [["", own], ...gpus] : gpus} {...field} />;
}

export function TextField({ label, value, set, placeholder }: Field<string> & { placeholder?: string }): VNode {
  return (
    <label class="field">
      <span>{label}</span>
      <input
        type="text"
        autocapitalize="off"
        autocomplete="off"
        spellcheck={false}
        {...{ value, placeholder }}
        onInput={({ currentTarget }) => set(currentTarget.value)}
      />
    </label>
  );
}

/** Text that is not yet a whole number in range stays as it is typed, and changes nothing. */
export function NumberInput({
  label,
  value,
  set,
  least,
  most,
}: Field<number> & { least?: number; most?: number }): VNode {
  return (
    <input
      type="number"
      required
      aria-label={label}
      min={least}
      max={most}
      ref={(input) => {
        if (input && input !== document.activeElement) input.value = String(value);
      }}
      onInput={({ currentTarget: input }) => {
        if (input.validity.valid && Number.isSafeInteger(input.valueAsNumber)) set(input.valueAsNumber);
      }}
      onBlur={({ currentTarget: input }) => {
        input.value = String(value);
      }}
    />
  );
}

export function Switch({ label, value, set }: Field<boolean>): VNode {
  return (
    <label class="switch">
      <input type="checkbox" checked={value} onChange={({ currentTarget }) => set(currentTarget.checked)} />
      {label}
    </label>
  );
}

export function FileButton({ label, open }: { label: string; open(file: File): void }): VNode {
  const choose = (input: HTMLInputElement): void => {
    const file = input.files?.[0];
    if (file) open(file);
    input.value = "";
  };
  return (
    <label class="button file">
      {label}
      <input type="file" onChange={({ currentTarget }) => choose(currentTarget)} />
    </label>
  );
}
