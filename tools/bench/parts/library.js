import { pathToFileURL } from "node:url";
import { attempt, figure, verify } from "../support/attempt.js";
import { verifyMasked, verifyRun, verifyVerdict } from "../support/commands.js";
import { importLibrary, ROOT } from "../support/source.js";
import { seconds, show, size } from "../support/tables.js";
import { ATTACK, createWriter } from "../support/texts.js";
import { measureCommand, median, quantile, repeat } from "../support/timing.js";
import { createWorkspace, routeInput, startMockModel, writeRoute } from "../support/workspace.js";

const TIMED_IMPORT = `const start = performance.now();
await import(${JSON.stringify(pathToFileURL(`${ROOT}/dist/index.js`))});
console.log((performance.now() - start) / 1000);`;

/** Every call gets a new text, so that nothing remembered from one can speed up the next. */
async function latencies({ call, check }, chars, calls) {
  const { traffic } = createWriter(chars);
  const warmUps = Math.ceil(calls / 10);
  const all = await repeat(warmUps + calls, async (index) => {
    const text = Buffer.from(traffic(chars, index)).toString();
    const start = performance.now();
    const result = await call(text);
    const took = (performance.now() - start) / 1000;
    check(result, text);
    return took;
  });
  return all.slice(warmUps);
}

function latencyRow(Call, chars, taken) {
  const cells = {
    Call,
    Input: chars ? size(chars) : "a new process",
    Median: show(figure(taken, median), seconds),
    "99th percentile": taken.length >= 100 ? seconds(quantile(taken, 0.99)) : "",
  };
  return { table: "calls", cells };
}

export async function* measure({ quick }) {
  const importOnce = async () =>
    Number((await measureCommand([process.execPath, "--input-type=module", "-e", TIMED_IMPORT])).stdout);
  yield latencyRow('`import "modelrig"`', 0, await attempt(() => repeat(quick ? 1 : 11, importOnce)));

  const { createGuards, createRig, detect, mask } = await importLibrary();
  const [mock, space] = [await startMockModel(), createWorkspace()];
  writeRoute(space);
  const options = { project: space.path("modelrig"), env: mock.env, log: () => {} };
  const [guards, rig] = [createGuards(options), createRig(options)];
  const subjects = {
    "`detect`": {
      call: (text) => detect(text, { detectors: ["patterns@v1"] }),
      check: (findings, text) => verify("an attack is found", findings.length > 0, text.includes(ATTACK)),
    },
    "`mask`": { call: mask, check: (masked, text) => verifyMasked(text, masked) },
    "`checkToolResult`, builtin": {
      call: (text) => guards.checkToolResult(text),
      check: verifyVerdict,
    },
    "`rig.run`": { call: (text) => rig.run("digest", routeInput(text)), check: verifyRun },
  };
  for (const [name, subject] of Object.entries(subjects)) {
    yield latencyRow(name, 2_000, await attempt(() => latencies(subject, 2_000, quick ? 20 : 1_000)));
    if (!quick) yield latencyRow(name, 1e6, await attempt(() => latencies(subject, 1e6, 3)));
  }
  await rig.close();
}
