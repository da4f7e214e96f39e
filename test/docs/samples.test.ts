import { describe, expect, test } from "vitest";
import { checkFor } from "./check-sample.js";
import { pages, read, samplesIn } from "./manual.js";

for (const page of pages) {
  for (const sample of samplesIn(read(page)).filter(checkFor)) {
    test(`${page}, ${sample.language}: ${sample.text.split("\n")[0].slice(0, 70)}`, () => checkFor(sample)(sample));
  }
}

describe("the checks can fail", () => {
  test.each([
    ["js", 'import { gone } from "modelrig";\ngone();', /export named 'gone'/],
    ["js", "console.log(1 + 1); // prints: 3", /to contain '3'/],
    ["js", 'import net from "node:net";\nnet.connect({ host: "127.0.0.1", port: 0 });', /only to the mock/],
    ["js fragment", "const = 1;", /Expected identifier/],
    ["sh", "modelrig eval gone.csv", /gone\.csv/],
    ["sh fragment", "modelrig eval --gone", /unknown option/],
    ["console", "$ echo one\ntwo", /to be 'two'/],
    ["console", "$ seq 3\n1\n…\n2", /to be '1/],
    ["console", "$ false\n$ echo $?\n0", /to be '0'/],
    ["yaml", "tripwire: { gone: 1 }", /to include ''/],
  ])("%s: %s", async (info, text, message) => {
    const [sample] = samplesIn(`\`\`\`${info}\n${text}\n\`\`\``);
    await expect(async () => checkFor(sample)(sample)).rejects.toThrow(message);
  });
});
