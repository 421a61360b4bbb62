import type { VNode } from "preact";
import { Code } from "../editor/highlight";
import type { Asked } from "../engine/hooks";
import type { Advice } from "../engine/messages";
import { saveFile } from "../files";
import { Status } from "../parts/status";
import { Table } from "../parts/table";

/** The first thing that a fix changes, which is its time unless the launch hides that: "time -39%". */
export function savingOf({ rows: [, first = []] }: Advice["fixes"][number]): string {
  return `${first[0] ?? ""} ${first[3] ?? ""}`;
}

export function FixesView({ task, advice }: { task: Asked<"fixes">; advice?: Advice }): VNode {
  const json = task.answer?.json;
  if (!advice || !json) return <Status task={task} doing="Trying fixes" />;
  return (
    <>
      {advice.why_none && <p class="verdict">{advice.why_none}</p>}
      <ol class="fixes">
        {advice.fixes.map((fix) => (
          <li>
            <h3>
              {fix.title} <span class="cost good">{savingOf(fix)}</span> <span class="cost plain">{fix.evidence}</span>
            </h3>
            <p>{fix.how}</p>
            {fix.sketch && <Code text={fix.sketch} />}
            {fix.needs && (
              <p>
                <b>Check:</b> {fix.needs}
              </p>
            )}
            <Table label={`Saving of: ${fix.title}`} rows={fix.rows} />
          </li>
        ))}
      </ol>
      {advice.rejected.length > 0 && <Table label="Changes that were tried" rows={advice.rejected} />}
      {advice.notes.map((note) => (
        <p class="quiet">{note}</p>
      ))}
      <p class="quiet">
        A simulated fix was run again with the change. A bound leaves out some costs, so the real saving is smaller.{" "}
        <button type="button" class="link" onClick={() => saveFile("explain.json", json)}>
          Save all results as JSON
        </button>
      </p>
    </>
  );
}
