import type { VNode } from "preact";

/** The first row is the header. A row's label is indented by its leading spaces, and one with no cells is a title. */
export function Table({ rows: [header = [], ...rows], label }: { rows: string[][]; label: string }): VNode {
  return (
    // biome-ignore lint/a11y/noNoninteractiveTabindex: the keyboard must be able to scroll it
    <section class="scroll" tabIndex={0} aria-label={label}>
      <table class="figures">
        <thead>
          <tr>{header.map((title) => (title ? <th scope="col">{title}</th> : <td />))}</tr>
        </thead>
        <tbody>
          {rows.map(([name = "", ...cells]) => (
            <tr class={cells.length === 0 ? "title" : name.trim() === "measured" ? "measured" : undefined}>
              <th
                scope="row"
                colSpan={cells.length === 0 ? header.length : 1}
                style={{ "--depth": name.search(/\S/) / 2 }}
              >
                {name.trim()}
              </th>
              {cells.map((cell) => (
                <td>{cell}</td>
              ))}
            </tr>
          ))}
        </tbody>
      </table>
    </section>
  );
}
