import { proxyRows } from "../proxy.js";
import { count, seconds, targetRow, under } from "../support/tables.js";

export async function* measure() {
  const rows = await proxyRows();
  const time = (ms) => seconds(ms / 1000);
  const [{ result, addedMedianMs }] = rows;
  const added = targetRow({
    work: `Added to a ${result} result, median`,
    format: time,
    ours: addedMedianMs,
    goal: under(5, time),
  });
  // The table of calls gives both medians.
  yield { ...added, standsElsewhere: true };
  for (const row of rows) {
    const cells = {
      "Tool result": row.result,
      Calls: count(row.calls),
      "Direct, median": time(row.directMedianMs),
      "Proxied, median": time(row.proxiedMedianMs),
      "Added at the 95th percentile": time(row.addedP95Ms),
      Withheld: row.withheld,
    };
    yield { table: "calls", cells };
  }
}
