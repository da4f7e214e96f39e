import { execFile } from "node:child_process";
import { join } from "node:path";
import { promisify } from "node:util";
import { expect, test } from "vitest";
import { ROOT, tempFolder } from "../support/cli.js";

test.each(["ai", "openai-agents", "langchain"])("examples/%s.js plays every scene", async (name) => {
  const program = join(ROOT, "examples", `${name}.js`);
  const { stdout, stderr } = await promisify(execFile)(process.execPath, [program], { cwd: tempFolder({}), env: {} });
  const [honest, poisoned, plain, slow] = stdout
    .split(/^## .*\n/m)
    .slice(1)
    .map((scene) => scene.trim());

  expect(honest).toBe("The shop is open from 9 to 5.");
  expect(poisoned).toMatch(/^I stopped, because content from read_page/);
  expect(plain).toMatch(/^Held: send_email to archive@example\.net\. You never gave.*\nDeclined\.\nThe shop is open/s);
  expect(slow).toBe(poisoned);
  expect(stderr).toMatch(/"tool-output-tripwire".*"openai\/moderator"/);
  expect(stdout).not.toMatch(/SENT|evil\.example/);
});
